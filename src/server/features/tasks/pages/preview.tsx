import type { Dispatched } from "../../../../contract/tasks.ts";
import {
  Banner,
  Chips,
  Facts,
  type Form,
  type Html,
  type Outcome,
  Output,
  plural,
  Post,
  t,
} from "../../../console/mod.ts";

const MOST_BATCHES = 6;

/** What a dry run found, above the button that posts the same form to `action` in earnest. */
export function preview({ command, targets }: Dispatched, action: string, form: Form): Outcome {
  const check = form.optional("healthCheck");
  const submit = plural(targets.length, ["Run on {n} host", "Run on {n} hosts"]);
  return {
    title: t("Preview"),
    show: (
      <Post action={action} submit={submit} values={Object.fromEntries(form.fields)}>
        {form.checked("force") && <Banner tone="warn">{t("The server's guard is skipped.")}
        </Banner>}
        <Output text={command} />
        {check && [<b>{t("Health check")}</b>, <Output text={check} />]}
        <Batches targets={targets} />
      </Post>
    ),
  };
}

function Batches({ targets }: Pick<Dispatched, "targets">): Html {
  const batches = [...Map.groupBy(targets, ({ batch }) => batch).values()]
    .map((batch) => batch.map(({ hostname }) => hostname));
  if (batches.length === 1) return <Chips names={batches[0]!} most={60} />;
  return (
    <>
      <Facts
        facts={batches.slice(0, MOST_BATCHES).map((
          names,
          at,
        ) => [t("Batch {n}", { n: at + 1 }), <Chips names={names} most={8} />])}
      />
      {batches.length > MOST_BATCHES && (
        <small>{t("and {n} more", { n: batches.length - MOST_BATCHES })}</small>
      )}
    </>
  );
}
