import list from "lucide-static/icons/list-ordered.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import { clip } from "../../../../lib/text.ts";
import {
  Badge,
  Banner,
  Card,
  Copyable,
  Dialog,
  Empty,
  Facts,
  Input,
  may,
  number,
  Older,
  type Outcome,
  pageOf,
  Pager,
  type Pages,
  paging,
  path,
  PostButton,
  t,
  Table,
  Time,
  type View,
  type Visit,
} from "../../../console/mod.ts";
import { Digest, swarmFrame } from "../../swarm/mod.ts";
import german from "./de.json" with { type: "json" };

const HOME = "/swarm/poolq";
const SHOWN = 50;

export const poolqPages: Pages = {
  german,
  // The routes behind these are public, and the console is for those who are signed in.
  pages: [
    { path: HOME, needs: api.swarmStatus, show: showList },
    { path: `${HOME}/:id`, needs: api.swarmStatus, show: showTopic },
  ],
  actions: [{
    path: `${HOME}/:id/block`,
    needs: api.blockTopic,
    act: ({ api, param }, form): Promise<Outcome> =>
      api.blockTopic({ topic_id: param("id"), reason: form.text("reason") }).then(() => ({})),
  }, {
    path: `${HOME}/:id/unblock`,
    needs: api.unblockTopic,
    act: ({ api, param }): Promise<Outcome> =>
      api.unblockTopic({ topic_id: param("id") }).then(() => ({})),
  }],
};

async function showList(visit: Visit): Promise<View> {
  const { topics } = await visit.api.listTopics();
  const page = paging(visit);
  return await swarmFrame(visit, "poolq", {
    about: t("Ordered logs of signed messages"),
    body: (
      <Card flush>
        <Table
          label="Poolq"
          rows={pageOf(topics, page)}
          empty={
            <Empty icon={list} title={t("Nothing has been posted")}>
              <Copyable text="muster-envoy poolq post TOPIC --body TEXT" />
            </Empty>
          }
          columns={[
            {
              head: t("Name"),
              class: "fill",
              cell: ({ name, topic_id, blocked }) => (
                <span class="row">
                  <a href={path`/swarm/poolq/${topic_id}`}>
                    <b>{name}</b>
                  </a>
                  {blocked && <Badge tone="bad">{t("Blocked")}</Badge>}
                </span>
              ),
            },
            { head: t("Founder"), class: "wide", cell: ({ founder }) => <Digest hex={founder} /> },
            { head: t("Messages"), class: "end", cell: (own) => number(own.message_count) },
            {
              head: t("Last post"),
              class: "wide end muted",
              cell: (own) => <Time at={own.last_posted_at} />,
            },
          ]}
        />
        <Pager {...page} total={topics.length} />
      </Card>
    ),
  });
}

async function showTopic(visit: Visit): Promise<View> {
  const { topic_id, name, founder, blocked, head_seq, first_seq } = await visit.api.topicHead({
    topic_id: visit.param("id"),
  });
  const to = Math.min(head_seq, (Math.trunc(Number(visit.query("before"))) || Infinity) - 1);
  const from = Math.max(1, to - SHOWN + 1);
  const { messages } = blocked || to < 1
    ? { messages: [] }
    : await visit.api.topicRange({ topic_id, from, to });
  const moderate = blocked
    ? <PostButton label={t("Unblock")} action={path`/swarm/poolq/${topic_id}/unblock`} />
    : (
      <Dialog
        label={t("Block")}
        danger
        title={t("Block {name}?", { name })}
        action={path`/swarm/poolq/${topic_id}/block`}
        submit={t("Block")}
      >
        <Input label={t("Reason")} name="reason" maxlength={1000} />
      </Dialog>
    );
  return {
    title: name,
    crumbs: [{ label: t("Swarm"), href: "/swarm" }, { label: "Poolq", href: HOME }],
    actions: may(api.blockTopic) && moderate,
    liveMs: 2000,
    body: [
      blocked && (
        <Banner tone="warn">
          {t("The server does not relay this topic. Envoys still pass it to each other.")}
        </Banner>
      ),
      <Card>
        <Facts
          facts={[[t("Founder"), <Digest hex={founder} />], [
            t("Id"),
            <Copyable text={topic_id} />,
          ]]}
        />
      </Card>,
      messages.length > 0 && (
        <Card flush>
          <Table
            label={t("Messages")}
            rows={messages.toReversed()}
            columns={[
              { head: "#", class: "mono muted", cell: ({ seq }) => String(seq) },
              { head: t("Message"), class: "fill", cell: ({ body }) => clip(body, 500) },
              {
                head: t("When"),
                class: "wide end muted",
                cell: (own) => <Time at={own.posted_at} />,
              },
            ]}
          />
          <Older url={visit.url} last={from > first_seq ? from : undefined} />
        </Card>
      ),
    ],
  };
}
