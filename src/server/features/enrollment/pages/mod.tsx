import plus from "lucide-static/icons/square-plus.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { EnrollToken } from "../../../../contract/enrollment.ts";
import type { FoundEnvoy } from "../../../../contract/overview.ts";
import { HOUR } from "../../../../lib/duration.ts";
import {
  Banner,
  Card,
  Checkbox,
  convergence,
  Copyable,
  Host,
  type Html,
  Input,
  type Outcome,
  type Pages,
  path,
  plural,
  Post,
  PostButton,
  relative,
  scope,
  Status,
  t,
  Table,
  Time,
  type View,
} from "../../../console/mod.ts";
import german from "./de.json" with { type: "json" };

export const enrollmentPages: Pages = {
  german,
  pages: [{
    path: "/enrol",
    needs: api.createEnrollToken,
    nav: { group: "admin", order: 30, label: () => t("Enrolment"), icon: plus },
    async show({ api }): Promise<View> {
      const { tokens } = await api.listEnrollTokens();
      const { envoys, total } = await api.searchEnvoys({ sort: "enrolled", limit: 8 });
      const arrived = envoys.filter(({ enrolledAt }) =>
        scope().now - Date.parse(enrolledAt) < HOUR
      );
      return {
        title: total === 0 ? t("Add your first host") : t("Add a host"),
        about: t("One line installs the envoy, enrols the host, and starts it."),
        liveMs: 1000,
        body: [
          <Card title={t("Run this on the host, as root")}>
            <div id="line" data-keep>
              {/* A new fleet gets its first line without being asked. */}
              <Post
                action="/enrol"
                submit={t("Show a line for one host")}
                into="line"
                atOnce={total === 0 && tokens.length === 0}
              >
                <p class="muted">{t("The line holds a new token, and is shown only once.")}</p>
              </Post>
            </div>
            <Arrivals envoys={arrived} first={total === 1} waiting={tokens.length > 0} />
          </Card>,
          <Card title={t("A line for many hosts")}>
            <NewToken />
          </Card>,
          tokens.length > 0 && (
            <Card title={t("Tokens that can still be used")} flush>
              <Tokens tokens={tokens} />
            </Card>
          ),
        ],
      };
    },
  }],
  actions: [{
    path: "/enrol",
    needs: api.createEnrollToken,
    async act({ api }, form): Promise<Outcome> {
      const { command, uses, expires_at } = await api.createEnrollToken({
        pattern: form.optional("pattern"),
        uses: form.number("uses"),
        ttl: form.optional("ttl"),
        replace: form.checked("replace"),
      });
      const note = plural(uses, [
        "It enrols {n} host, and expires {when}",
        "It enrols {n} hosts, and expires {when}",
      ], { when: relative(expires_at) });
      return {
        title: t("Run this on the host, as root"),
        show: (
          <div class="stack close">
            <Copyable text={command} />
            <small>{note}</small>
          </div>
        ),
      };
    },
  }, {
    path: "/enrol/:id/revoke",
    needs: api.revokeEnrollToken,
    async act({ api, param }): Promise<Outcome> {
      await api.revokeEnrollToken({ id: param("id") });
      return { notice: t("The token is revoked.") };
    },
  }],
};

function Arrivals(
  { envoys, first, waiting }: { envoys: FoundEnvoy[]; first: boolean; waiting: boolean },
): Html {
  const onward = first && <a class="button small" href="/">{t("Go to the overview")}</a>;
  return (
    <div class="stack close" role="status">
      {envoys.map(({ hostname, status, enrolledAt }) => (
        <Banner tone="good" action={onward}>
          <div class="row">
            <span>
              <Host name={hostname} /> {t("has joined")}
            </span>
            <small class="grow">
              <span class="wide">
                <Time at={enrolledAt} />
              </span>
            </small>
            <Status {...convergence(status)} />
          </div>
        </Banner>
      ))}
      {waiting && (
        <p class="muted">
          <Status tone="info" busy label={t("Waiting for a host…")} />
        </p>
      )}
    </div>
  );
}

function NewToken(): Html {
  return (
    <Post action="/enrol" submit={t("Create a line")} into="line">
      <div class="fields">
        <Input label={t("How many hosts")} name="uses" type="number" min={1} value="10" />
        <Input
          label={t("Hostname pattern")}
          name="pattern"
          placeholder="web-*"
          hint={t("Needed for more than one host")}
        />
        <Input label={t("Expires after")} name="ttl" value="24h" />
      </div>
      <Checkbox name="replace" label={t("Let a host take its name from the envoy that has it")} />
    </Post>
  );
}

function Tokens({ tokens }: { tokens: EnrollToken[] }): Html {
  return (
    <Table
      label={t("Tokens that can still be used")}
      rows={tokens}
      columns={[
        { head: t("Pattern"), class: "mono", cell: ({ pattern }) => pattern },
        {
          head: t("Uses left"),
          cell: ({ uses, uses_left }) => t("{n} of {total}", { n: uses_left, total: uses }),
        },
        { head: t("Created by"), class: "wide", cell: ({ created_by }) => created_by },
        { head: t("Expires"), cell: ({ expires_at }) => <Time at={expires_at} /> },
        {
          head: t("Actions"),
          unseen: true,
          class: "end",
          cell: ({ id }) => (
            <PostButton action={path`/enrol/${id}/revoke`} label={t("Revoke")} look="small" />
          ),
        },
      ]}
    />
  );
}
