import type { api } from "../../../../contract/api.ts";
import type { ResponseOf } from "../../../../contract/route.ts";
import { printable } from "../../../../lib/text.ts";
import { Card, hostPath, type Html, t, Table, Time } from "../../../console/mod.ts";

export function Conditions(
  { total, conditions }: ResponseOf<typeof api.listConditions>,
): Html | null {
  if (total === 0) return null;
  const shown = t("{n} of {total}", { n: conditions.length, total });
  return (
    <Card
      title={t("Not cleared yet")}
      aside={total > conditions.length && <span class="muted">{shown}</span>}
      flush
    >
      <Table
        label={t("Not cleared yet")}
        rows={conditions}
        columns={[
          {
            head: t("Summary"),
            class: "fill",
            cell: ({ summary, envoy }) =>
              envoy
                ? <a href={hostPath(envoy.hostname)}>{printable(summary)}</a>
                : printable(summary),
          },
          { head: t("Event"), class: "wide mono", cell: ({ type }) => type },
          { head: t("Since"), class: "end muted", cell: ({ since }) => <Time at={since} /> },
        ]}
      />
    </Card>
  );
}
