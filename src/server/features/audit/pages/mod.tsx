import scroll from "lucide-static/icons/scroll-text.svg" with { type: "text" };
import shield from "lucide-static/icons/shield-check.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { AuditEvent, AuditVerdict } from "../../../../contract/audit.ts";
import {
  attempt,
  Badge,
  Banner,
  Card,
  Copyable,
  Empty,
  Facts,
  Filters,
  Fold,
  type Html,
  Input,
  Older,
  Output,
  type Pages,
  plural,
  PostButton,
  Select,
  sentence,
  t,
  Time,
  type Tone,
  type Visit,
  withQuery,
} from "../../../console/mod.ts";
import styles from "./audit.css" with { type: "text" };
import german from "./de.json" with { type: "json" };

const LIMIT = 50;

export const auditPages: Pages = {
  german,
  styles,
  pages: [{
    path: "/audit",
    needs: api.listAudit,
    nav: { group: "admin", order: 10, label: () => t("Audit log"), icon: scroll },
    show: async (visit) => ({
      title: t("Audit log"),
      about: t("Every change, in a chain of hashes that shows tampering"),
      actions: <PostButton action="/audit/verify" label={t("Verify the chain")} icon={shield} />,
      liveMs: 3000,
      body: [<Search {...visit} />, await attempt(() => entries(visit))],
    }),
  }],
  actions: [{
    path: "/audit/verify",
    needs: api.verifyAudit,
    act: async ({ api }) => ({
      title: t("Verification"),
      show: <Verdict {...await api.verifyAudit()} />,
    }),
  }],
};

function Search({ query }: Visit): Html {
  const periods = new Map([["", t("Any time")], ["1h", t("Last hour")], ["24h", t("Last day")], [
    "7d",
    t("Last week"),
  ], ["30d", t("Last month")]]);
  const since = query("since") ?? "";
  if (!periods.has(since)) periods.set(since, since);
  return (
    <Filters submit={t("Search")}>
      <Input label={t("Actor")} name="operator" value={query("operator")} />
      <Input label={t("Event")} name="type" value={query("type")} placeholder="config.publish" />
      <Select label={t("Period")} name="since" value={since} options={[...periods]} />
    </Filters>
  );
}

async function entries({ api, url, query }: Visit): Promise<Html> {
  const { events } = await api.listAudit({
    operator: query("operator"),
    type: query("type"),
    since: query("since"),
    before: query("before") ? Number(query("before")) : undefined,
    limit: LIMIT + 1,
  });
  return (
    <Card flush>
      {events.slice(0, LIMIT).map((event) => <Entry {...event} />)}
      {events.length === 0 && (
        <Empty icon={scroll} title={t("No entry matches")}>
          <a class="button" href="/audit">{t("Clear the filters")}</a>
        </Empty>
      )}
      <Older url={url} last={events.length > LIMIT ? events[LIMIT - 1]!.id : undefined} />
    </Card>
  );
}

function Entry(
  { id, event_type, operator, source, timestamp, summary, payload, hash, prev_hash }: AuditEvent,
): Html {
  const tone: Tone = /emergency|failed|blocked|lost/.test(event_type) ? "warn" : "idle";
  const line = (
    <span class="audit-line">
      <Time at={timestamp} as="full" />
      <span>
        <Badge tone={tone}>{event_type}</Badge>
      </span>
      <b class="clip">{operator}</b>
      <span class="clip">{summary}</span>
    </span>
  );
  return (
    <Fold id={`entry-${id}`} summary={line}>
      <Facts
        facts={[
          [t("Entry"), <a href={`${withQuery("/audit", { before: id + 1 })}#entry-${id}`}>{id}</a>],
          [t("Time"), <code>{timestamp}</code>],
          [t("Event"), <a href={withQuery("/audit", { type: event_type })}>{event_type}</a>],
          [t("Actor"), <a href={withQuery("/audit", { operator })}>{operator}</a>],
          [t("Address"), source && <code>{source}</code>],
          [t("Summary"), summary],
          [t("Details"), payload !== "{}" && <Output text={payload} />],
          [t("Hash"), <code>{hash}</code>],
          [t("Previous hash"), <code>{prev_hash}</code>],
        ]}
      />
    </Fold>
  );
}

function Verdict({ valid, entry_count, error, head, warnings }: AuditVerdict): Html {
  return (
    <>
      {valid
        ? (
          <Banner tone="good">
            {plural(entry_count, [
              "The chain is valid, with {n} entry.",
              "The chain is valid, with {n} entries.",
            ])}
          </Banner>
        )
        : <Banner tone="bad">{t("The chain is broken: {error}.", { error })}</Banner>}
      {warnings.map((warning) => <Banner tone="warn">{sentence(warning)}</Banner>)}
      {valid &&
        [
          <p>{t("Keep its last hash somewhere else, to catch a rewrite of the whole chain.")}</p>,
          <Copyable text={head} />,
        ]}
    </>
  );
}
