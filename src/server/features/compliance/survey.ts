import { type Clock, timestamp } from "../../../lib/clock.ts";
import { slicer } from "../../../lib/timers.ts";
import { type Check, type Outcome, runCheck } from "../../../policy/compliance/check.ts";
import type { TreeCompliance } from "../../../policy/compliance/load.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Config } from "../config/mod.ts";
import type { Envoy, Registry } from "../envoys/mod.ts";
import type { RunStore } from "../runs/mod.ts";
import { readGroups, type TraitChanges } from "../traits/mod.ts";
import { crateOutcomes } from "./crate_outcomes.ts";

/** The evidence that applies to one host. */
export interface HostEvidence {
  id: string;
  hostname: string;
  crates: ReadonlyMap<string, Outcome>;
  checks: ReadonlyMap<Check, Outcome>;
}

export interface SurveyDeps {
  db: Reader;
  envoys: Registry;
  runs: RunStore;
  traits: TraitChanges;
  policyOf: Config["policyOf"];
  settings: Pick<Settings, "compliance">;
  clock: Clock;
}

const MOST_SHARED = 10_000;

/** Gathers the fleet's evidence. It reads a host's run and traits again only when they change. */
export class Survey {
  readonly #ofRun = new WeakMap<object, ReadonlyMap<string, Outcome> | undefined>();
  /** By envoy id. */
  readonly #ofCheck = new Map<Check, Map<string, Outcome | undefined>>();
  /** Most hosts have the same outcomes, and share one copy. */
  readonly #shared = new Map<string, Outcome>();

  constructor(private readonly deps: SurveyDeps) {
    deps.traits.onChange((groups, envoyId) => {
      for (const [check, outcomes] of this.#ofCheck) {
        if (check.groups.some((group) => groups.includes(group))) outcomes.delete(envoyId);
      }
    });
  }

  /** `checks` must be all that are in use, since what is known of any other is dropped. */
  async take({ tags }: TreeCompliance, checks: ReadonlySet<Check>): Promise<HostEvidence[]> {
    for (const check of this.#ofCheck.keys()) if (!checks.has(check)) this.#ofCheck.delete(check);
    const [pause, hosts] = [slicer(), [] as HostEvidence[]];
    for (const envoy of this.deps.envoys.active()) {
      const { id, hostname } = envoy;
      hosts.push({
        id,
        hostname,
        crates: this.#crates(envoy, tags),
        checks: this.#checks(envoy, checks),
      });
      await pause();
    }
    return hosts;
  }

  #crates(envoy: Envoy, tags: TreeCompliance["tags"]): Map<string, Outcome> {
    const policy = tags.size > 0 ? this.deps.policyOf(envoy) : undefined;
    const names = policy?.configcrates.filter((name) => tags.has(name)) ?? [];
    if (names.length === 0) return new Map();
    const { lastRun } = envoy;
    const doubt = lastRun?.policyHash !== policy!.hash
      ? "it has not run its present policy"
      : this.#tooOld("its last run", envoy.lastRunAt);
    if (lastRun && !doubt && !this.#ofRun.has(lastRun)) {
      const [run] = this.deps.runs.of(envoy.id, 1);
      const outcomes = run && [...crateOutcomes(run)];
      this.#ofRun.set(
        lastRun,
        outcomes && new Map(outcomes.map(([name, own]) => [name, this.#share(own)])),
      );
    }
    const known = lastRun && !doubt ? this.#ofRun.get(lastRun) : undefined;
    const unknown: Outcome = {
      result: "unknown",
      detail: doubt ?? "its last run is no longer kept",
    };
    return new Map(names.flatMap((name) => {
      const outcome = known ? known.get(name) : unknown;
      return outcome ? [[name, outcome]] : [];
    }));
  }

  #checks({ id, lastSeen }: Envoy, checks: ReadonlySet<Check>): Map<Check, Outcome> {
    const due = [...checks].filter((check) => !this.#ofCheck.get(check)?.has(id));
    if (due.length > 0) {
      const traits = readGroups(this.deps.db, [id], due.flatMap(({ groups }) => groups)).get(id);
      for (const check of due) {
        const outcome = runCheck(check, traits ?? {});
        if (!this.#ofCheck.has(check)) this.#ofCheck.set(check, new Map());
        this.#ofCheck.get(check)!.set(id, outcome && this.#share(outcome));
      }
    }
    const detail = this.#tooOld("its last check-in", lastSeen);
    const outcomes = new Map<Check, Outcome>();
    for (const check of checks) {
      const outcome = this.#ofCheck.get(check)!.get(id);
      if (outcome) outcomes.set(check, detail ? { result: "unknown", detail } : outcome);
    }
    return outcomes;
  }

  #tooOld(what: string, at: number | null): string | undefined {
    const { clock, settings } = this.deps;
    if (at === null) return "it has not reported yet";
    if (clock() - at > settings.compliance.max_evidence_age) {
      return `${what} was at ${timestamp(at)}`;
    }
  }

  #share(outcome: Outcome): Outcome {
    const key = `${outcome.result} ${outcome.detail}`;
    if (this.#shared.size > MOST_SHARED) this.#shared.clear();
    if (!this.#shared.has(key)) this.#shared.set(key, outcome);
    return this.#shared.get(key)!;
  }
}
