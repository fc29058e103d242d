import { api } from "../../../../contract/api.ts";
import type { Retraction } from "../../../../contract/assistant.ts";
import { timestamp } from "../../../../lib/clock.ts";
import { listSome } from "../../../../lib/text.ts";
import { slicer } from "../../../../lib/timers.ts";
import { handle, type Handler } from "../../../platform/http/handler.ts";
import type { Settings } from "../../../platform/settings/schema.ts";
import type { Config } from "../../config/mod.ts";
import type { RunStore } from "../../runs/mod.ts";
import { type AssistantDeps, timeLimit } from "../assistant.ts";
import { type Crate, readCrate } from "./crate.ts";
import { draft, keepersIn } from "./draft.ts";

export interface RetractionDeps
  extends Pick<AssistantDeps, "db" | "envoys" | "supply" | "model" | "ai"> {
  config: Pick<Config, "tree" | "orphans">;
  runs: RunStore;
  settings: Pick<Settings, "publish">;
}

/** A host has usually run once or twice without the configcrate by the time that we are asked. */
const RUNS_LOOKED_AT = 3;

export function retractionRoute(deps: RetractionDeps): Handler {
  const { db, supply, model, ai, config, settings } = deps;
  return handle(api.retractConfigcrates, async ({ body, caller, request }) => {
    const switches = {
      "publish.retraction": settings.publish.retraction,
      "ai.enabled": ai.enabled,
    };
    const off = Object.entries(switches).filter(([, on]) => !on).map(([name]) => name);
    if (off.length > 0) {
      return {
        enabled: false as const,
        reason: `retraction needs ${off.join(" and ")} to be true`,
      };
    }
    const results: Retraction[] = [];
    if (body.configcrates.length === 0) return { enabled: true as const, results };

    const crates: Crate[] = [];
    for (const { name, content } of body.configcrates) crates.push(await readCrate(name, content));
    const names = crates.map(({ name }) => name);
    db.write((tx) =>
      tx.audit(caller, "config.retract", listSome(names), { names, model: model.name })
    );
    const staying = [...config.tree()?.configcrates.values() ?? []]
      .map(({ configcrate }) => configcrate).filter(({ name }) => !names.includes(name));
    const [keepers, hosts] = [keepersIn(staying), await hostsThatRan(names, deps)];
    using limit = timeLimit(ai, request.signal);
    const asking = { model, masker: await supply.masker(), signal: limit.signal };
    for (const crate of crates) {
      const { name } = crate;
      results.push({ name, ...await draft(crate, keepers, asking), envoys: hosts.get(name)! });
    }
    return { enabled: true as const, results };
  });
}

/** By their latest runs, or else by what they say that the configcrate left behind. */
async function hostsThatRan(
  names: string[],
  { envoys, runs, config }: RetractionDeps,
): Promise<Map<string, Retraction["envoys"]>> {
  const hosts = new Map(names.map((name): [string, Retraction["envoys"]] => [name, []]));
  const pause = slicer();
  for (const envoy of envoys.active()) {
    const [latest, orphans] = [runs.of(envoy.id, RUNS_LOOKED_AT), config.orphans.of(envoy.id)];
    for (const [name, list] of hosts) {
      const run = latest.find(({ resources }) => resources.some((own) => own.configcrate === name));
      // Runs that equal the last are not stored, so only the envoy knows when the last one was.
      const last_run = run && run === latest[0] && envoy.lastRunAt
        ? timestamp(envoy.lastRunAt)
        : run?.finished_at ??
          orphans.find(({ resource }) => resource.startsWith(`${name}/`))?.since;
      if (last_run) list.push({ hostname: envoy.hostname, last_run });
    }
    await pause();
  }
  return hosts;
}
