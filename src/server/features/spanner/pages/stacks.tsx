import { api } from "../../../../contract/api.ts";
import type { StacksStatus } from "../../../../contract/spanner_stacks.ts";
import {
  Card,
  Chips,
  Dialog,
  Facts,
  type Html,
  may,
  path,
  type State,
  Status,
  t,
  Table,
  Time,
} from "../../../console/mod.ts";

export function StacksCards({ tracked, head, bolts, conflicts }: StacksStatus): Html {
  const title = t("Shared stacks");
  if (!tracked) {
    const text = t("A publish here reaches this bolt alone, until it tracks the shared stacks.");
    return (
      <Card title={title}>
        <p class="muted">{text}</p>
      </Card>
    );
  }
  return (
    <>
      <Card title={title}>
        <Facts
          facts={[
            [t("Commit"), head && <code>{head.commit.slice(0, 12)}</code>],
            [
              t("Published"),
              head && (
                <>
                  <Time at={head.created_at} />, {head.actor}, {head.bolt_id}
                </>
              ),
            ],
            ...bolts.map((
              { bolt_id, state },
            ): [string, Html] => [bolt_id, <Status {...stateOf(state)} />]),
          ]}
        />
      </Card>
      {conflicts.length > 0 && <Conflicts conflicts={conflicts} />}
    </>
  );
}

function Conflicts({ conflicts }: Pick<StacksStatus, "conflicts">): Html {
  const [title, label] = [t("Publishes that crossed another"), t("Keep what is served")];
  const resolve = may(api.resolveStacks) && (
    <Dialog label={label} title={label} look="small" action="/spanner/resolve" submit={label}>
      <p>{t("These are no longer flagged. They stay in the history of the shared stacks.")}</p>
    </Dialog>
  );
  return (
    <Card title={title} aside={resolve} flush>
      <Table
        label={title}
        rows={conflicts}
        columns={[
          {
            head: t("Commit"),
            cell: ({ commit }) =>
              may(api.downloadCommit)
                ? (
                  <a
                    href={path`/api/v1/spanner/stacks/commits/${commit}/tree`}
                    download={`${commit}.tar`}
                  >
                    <code>{commit.slice(0, 12)}</code>
                  </a>
                )
                : <code>{commit.slice(0, 12)}</code>,
          },
          { head: t("Bolt"), cell: ({ bolt_id }) => bolt_id },
          { head: t("By"), class: "wide", cell: ({ actor }) => actor },
          { head: t("When"), class: "wide", cell: ({ created_at }) => <Time at={created_at} /> },
          {
            head: t("Files"),
            class: "fill",
            cell: ({ paths }) => <Chips names={paths} most={4} />,
          },
        ]}
      />
    </Card>
  );
}

function stateOf(state: StacksStatus["bolts"][number]["state"]): State {
  const states: Record<typeof state, State> = {
    current: { label: t("Serves it"), tone: "good" },
    behind: { label: t("Catching up"), tone: "info", busy: true },
    stuck: { label: t("Stuck"), tone: "bad" },
    stale: { label: t("Stale"), tone: "bad" },
    untracked: { label: t("Has its own stacks"), tone: "idle" },
  };
  return states[state];
}
