import {
  type Delivery,
  DELIVERY_STATES,
  type NotificationTarget,
} from "../../../../contract/notifications.ts";
import {
  Badge,
  Card,
  type Child,
  Dialog,
  Empty,
  Older,
  PostButton,
  Segments,
  sentence,
  type State,
  Status,
  t,
  Table,
  Time,
  type Visit,
  withQuery,
} from "../../../console/mod.ts";

const PAGE = 25;

export async function Deliveries(
  { api, url, query }: Visit,
  targets: NotificationTarget[],
): Promise<Child> {
  const state = DELIVERY_STATES.find((own) => own === query("state"));
  const before = Number(/^\d{1,15}$/.exec(query("before") ?? "")?.[0]) || undefined;
  const { deliveries } = await api.listDeliveries({ state, before, limit: PAGE });
  if (targets.length + deliveries.length === 0 && !state) return null;
  const filters = [undefined, ...DELIVERY_STATES].map((own) => ({
    label: own ? stateOf(own).label : t("All"),
    href: withQuery(url, { state: own, before: "" }),
    current: own === state,
  }));
  const forAll = state === "failed" && deliveries.length > 0 && [
    <PostButton action="/notifications/retry" label={t("Retry all")} look="small" />,
    <Dialog
      label={t("Discard all")}
      look="small"
      danger
      title={t("Discard every failed delivery?")}
      action="/notifications/discard"
      submit={t("Discard all")}
    >
      <p>{t("They can then no longer be retried.")}</p>
    </Dialog>,
  ];
  return (
    <Card
      title={t("Deliveries")}
      aside={[forAll, <Segments label={t("Status")} links={filters} />]}
      flush
    >
      <Table
        label={t("Deliveries")}
        rows={deliveries}
        empty={<Empty title={t("No deliveries")} />}
        columns={[
          {
            head: t("Summary"),
            class: "fill",
            cell: ({ event, error }) => [
              event.state === "cleared" && [<Badge tone="good">{t("Cleared")}</Badge>, " "],
              event.summary,
              error && <div class="bad inked">{sentence(error)}</div>,
            ],
          },
          { head: t("Event"), class: "wide mono", cell: ({ event }) => event.type },
          { head: t("Target"), cell: ({ target }) => target },
          {
            head: t("Status"),
            cell: ({ id, state }) => (
              <div class="row">
                <Status {...stateOf(state)} />
                {state === "failed" && (
                  <PostButton
                    action="/notifications/retry"
                    values={{ id: String(id) }}
                    label={t("Retry")}
                    look="small"
                  />
                )}
              </div>
            ),
          },
          {
            head: t("When"),
            class: "wide end muted",
            cell: ({ event }) => <Time at={event.time} />,
          },
        ]}
      />
      <Older url={url} last={deliveries[PAGE - 1]?.id} />
    </Card>
  );
}

function stateOf(state: Delivery["state"]): State {
  const states: Record<Delivery["state"], State> = {
    pending: { label: t("Waiting"), tone: "info" },
    delivered: { label: t("Delivered"), tone: "good" },
    failed: { label: t("Failed"), tone: "bad" },
  };
  return states[state];
}
