import { api } from "../../../../contract/api.ts";
import type { Move } from "../../../../contract/spanner.ts";
import { readableShellWord } from "../../../../lib/shell_word.ts";
import {
  Copyable,
  type Item,
  type Outcome,
  type Pages,
  plural,
  sentence,
  t,
  Table,
} from "../../../console/mod.ts";
import { boltPage } from "./bolt.tsx";
import { boltsPage, hostsPage } from "./bolts.tsx";
import german from "./de.json" with { type: "json" };
import { boltPath, staleText } from "./marks.tsx";

export const spannerPages: Pages = {
  german,
  pages: [boltsPage, hostsPage, boltPage],
  actions: [{
    path: "/spanner/init",
    needs: api.initSpanner,
    async act({ api }): Promise<Outcome> {
      await api.initSpanner();
      return { notice: t("This server is now a bolt.") };
    },
  }, {
    path: "/spanner/join",
    needs: api.joinSpanner,
    async act({ api }, form): Promise<Outcome> {
      await api.joinSpanner({ from_addr: form.text("from"), bundle: form.text("bundle") });
      return { notice: t("This server is now a bolt.") };
    },
  }, {
    path: "/spanner/invite",
    needs: api.inviteBolt,
    async act({ api }): Promise<Outcome> {
      const { from_addr, bundle } = await api.inviteBolt({});
      const line = `muster spanner bolt join --from ${
        readableShellWord(from_addr)
      } --code ${bundle}`;
      return { title: t("Run this on the new server"), show: <Copyable text={line} /> };
    },
  }, {
    path: "/spanner/resolve",
    needs: api.resolveStacks,
    async act({ api }): Promise<Outcome> {
      await api.resolveStacks();
      return { notice: t("The conflicts are closed.") };
    },
  }, {
    path: "/spanner/bolts/:id/push",
    needs: api.pushBolt,
    async act({ api, param }): Promise<Outcome> {
      const { count } = await api.pushBolt({ id: param("id") });
      return { notice: plural(count, ["{n} host will converge.", "{n} hosts will converge."]) };
    },
  }, {
    path: "/spanner/bolts/:id/reassign",
    needs: api.reassignEnvoy,
    async act({ api, param }, form): Promise<Outcome> {
      const ends = { from_bolt_id: param("id"), to_bolt_id: form.text("to") };
      return outcomeOf([await api.reassignEnvoy({ envoy_id: form.text("envoy"), ...ends })]);
    },
  }, {
    path: "/spanner/bolts/:id/drain",
    needs: api.drainBolt,
    act: async ({ api, param }, form): Promise<Outcome> =>
      outcomeOf((await api.drainBolt({ id: param("id"), to_bolt_id: form.optional("to") })).moves),
  }, {
    path: "/spanner/bolts/:id/remove",
    needs: api.removeBolt,
    async act({ api, param }, form): Promise<Outcome> {
      const how = { to_bolt_id: form.optional("to"), force: form.checked("force") };
      await api.removeBolt({ id: param("id"), ...how });
      return { go: "/spanner", notice: t("The bolt was removed.") };
    },
  }],
  attention: [{
    needs: api.spannerStatus,
    async list({ api }): Promise<Item[]> {
      const { bolts, problems } = await api.spannerStatus({ cached: true });
      return [
        ...bolts.filter(({ stale }) => stale).map((bolt): Item => (
          {
            tone: "bad",
            title: staleText(bolt),
            detail: sentence(bolt.last_error),
            href: boltPath(bolt.bolt_id),
          }
        )),
        ...problems.map((own): Item => (
          {
            tone: "warn",
            title: t("The spanner needs attention"),
            detail: sentence(own),
            href: "/spanner",
          }
        )),
      ];
    },
  }],
};

function outcomeOf(moves: Move[]): Outcome {
  const moved = moves.filter(({ status }) => status === "moved").length;
  const summary = plural(moved, ["{n} host was moved.", "{n} hosts were moved."]);
  const remarks = moves.filter(({ reason }) => reason);
  return remarks.length === 0 ? { notice: summary } : {
    title: summary,
    show: (
      <Table
        label={t("Hosts")}
        rows={remarks.slice(0, 100)}
        columns={[
          { head: t("Host"), cell: ({ hostname }) => hostname },
          { head: t("Problem"), class: "fill", cell: ({ reason }) => sentence(reason) },
        ]}
      />
    ),
  };
}
