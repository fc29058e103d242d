import { EVENT_TYPES } from "../../../../contract/events.ts";
import type { NotificationTarget } from "../../../../contract/notifications.ts";
import {
  Badge,
  Card,
  Chips,
  Empty,
  type Html,
  number,
  path,
  PostButton,
  sentence,
  type State,
  Status,
  t,
  Table,
  Time,
} from "../../../console/mod.ts";

export function Targets({ targets, icon }: { targets: NotificationTarget[]; icon: string }): Html {
  return (
    <Card title={t("Targets")} flush>
      <Table
        label={t("Targets")}
        rows={targets}
        empty={
          <Empty
            icon={icon}
            title={t("Nobody is told yet")}
            text={t("Set smtp.host or integrations in server.yaml, and restart the server.")}
          />
        }
        columns={[
          {
            head: t("Name"),
            class: "fill",
            cell: ({ name, type, address, last_error }) => [
              <span class="row">
                <b>{name}</b>
                {type !== name && <Badge>{type}</Badge>}
                <span class="muted wide">{address}</span>
              </span>,
              last_error && <div class="bad inked">{sentence(last_error)}</div>,
            ],
          },
          { head: t("Status"), cell: (own) => <Status {...stateOf(own)} /> },
          {
            head: t("Subscribed to"),
            class: "wide",
            cell: ({ events }) =>
              events.length === EVENT_TYPES.length ? t("All") : <Chips names={events} most={2} />,
          },
          { head: t("Waiting"), class: "wide end", cell: ({ pending }) => number(pending) },
          { head: t("Failed"), class: "wide end", cell: ({ failed }) => number(failed) },
          {
            head: t("Last delivery"),
            class: "wide end muted",
            cell: ({ last_delivered_at }) => <Time at={last_delivered_at} />,
          },
          {
            head: t("Actions"),
            unseen: true,
            class: "end",
            cell: ({ name }) => (
              <PostButton
                action={path`/notifications/targets/${name}/test`}
                label={t("Test")}
                look="small"
              />
            ),
          },
        ]}
      />
    </Card>
  );
}

function stateOf({ last_error, last_delivered_at }: NotificationTarget): State {
  if (last_error) return { label: t("Not delivering"), tone: "bad" };
  return last_delivered_at
    ? { label: t("Delivering"), tone: "good" }
    : { label: t("Not tried yet"), tone: "idle" };
}
