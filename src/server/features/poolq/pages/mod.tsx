import list from "lucide-static/icons/list-ordered.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import { clip } from "../../../../lib/text.ts";
import {
  Banner,
  Card,
  Copyable,
  Facts,
  Input,
  may,
  number,
  Older,
  type Outcome,
  type Pages,
  path,
  t,
  Table,
  Time,
  type View,
  type Visit,
} from "../../../console/mod.ts";
import {
  BlockableName,
  crumbsTo,
  Digest,
  FirstStep,
  Listing,
  Moderate,
  swarmFrame,
} from "../../swarm/mod.ts";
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
  return await swarmFrame(visit, "poolq", {
    about: t("Ordered logs of signed messages"),
    body: (
      <Listing
        visit={visit}
        label="Poolq"
        rows={topics}
        empty={
          <FirstStep
            icon={list}
            title={t("Nothing has been posted")}
            command="muster-envoy poolq post TOPIC --body TEXT"
          />
        }
        columns={[
          {
            head: t("Name"),
            class: "fill",
            cell: ({ name, topic_id, blocked }) => (
              <BlockableName name={name} href={path`/swarm/poolq/${topic_id}`} blocked={blocked} />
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
  const moderate = (
    <Moderate name={name} href={path`/swarm/poolq/${topic_id}`} blocked={blocked}>
      <Input label={t("Reason")} name="reason" maxlength={1000} />
    </Moderate>
  );
  return {
    title: name,
    crumbs: crumbsTo("Poolq", HOME),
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
