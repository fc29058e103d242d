import layers from "lucide-static/icons/layers.svg" with { type: "text" };
import undo from "lucide-static/icons/undo-2.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import { clip, listSome } from "../../../../lib/text.ts";
import {
  type Item,
  type Parts,
  path,
  plural,
  relative,
  sentence,
  t,
} from "../../../console/mod.ts";
import { filesOf } from "./publishes.tsx";
import { rolloutOf, stateOf } from "./rollout.tsx";

export const configAttention: Parts["attention"][number] = {
  needs: api.configStatus,
  async list(visit): Promise<Item[]> {
    const { healthy, last_error, freeze_until, files, envoys, rollout, secrets_problem } =
      await visit.api.configStatus();
    const [href, unmatched] = ["/config", envoys.total - envoys.matched];
    const items: Item[] = [];
    if (!healthy) {
      items.push({
        tone: "bad",
        href,
        title: t("The configuration failed to load"),
        detail: clip(last_error, 300),
      });
    } else if (files === 0) {
      items.push({
        tone: "info",
        href,
        title: t("Nothing is published yet"),
        detail: "muster config publish",
      });
    } else if (unmatched > 0) {
      items.push({
        tone: "warn",
        href,
        title: plural(unmatched, ["{n} host has no match block", "{n} hosts have no match block"]),
      });
    }
    if (envoys.ahead > 0) {
      items.push({
        tone: "warn",
        href: "/health",
        title: plural(envoys.ahead, [
          "{n} host has a later policy than this server",
          "{n} hosts have a later policy than this server",
        ]),
        detail: "muster config confirm",
      });
    }
    if (secrets_problem) {
      items.push({
        tone: "bad",
        href,
        title: t("Some hosts cannot be given their secrets"),
        detail: sentence(secrets_problem),
      });
    }
    const latest = (rollout === "staging" || rollout === "rolled_back") && await rolloutOf(visit);
    if (latest) {
      const { tone, label } = stateOf(latest);
      items.push({
        tone,
        href: "/config/publishes",
        title: `${t("Rollout of version {n}", { n: latest.version })}: ${label}`,
        detail: latest.reason
          ? sentence(latest.reason)
          : t("{converged} of {total} affected hosts have converged", latest.envoys),
      });
    }
    if (freeze_until) {
      items.push({
        tone: "info",
        href,
        title: t("Publishes are frozen. The freeze ends {when}", { when: relative(freeze_until) }),
      });
    }
    return items;
  },
};

export const configActivity: Parts["activity"][number] = {
  needs: api.listPublishes,
  list: async ({ api }) =>
    (await api.listPublishes({ limit: 4 })).publishes.flatMap((publish) => {
      const { kind, actor, version: n, created_at: at, id } = publish;
      return n === null ? [] : {
        at,
        icon: kind === "rollback" ? undo : layers,
        tone: kind === "rollback" ? "warn" : "info",
        title: kind === "rollback"
          ? t("{actor} rolled back, making version {n}", { actor, n })
          : t("{actor} published version {n}", { actor, n }),
        detail: listSome(filesOf(publish)),
        href: path`/config/publishes/${id}`,
      };
    }),
};
