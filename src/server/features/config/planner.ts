import { type Forecast, type PlanOutcome, planQuestion } from "../../../contract/config_plan.ts";
import { MIB } from "../../../lib/bytes.ts";
import { sha256 } from "../../../lib/digest.ts";
import { SECOND } from "../../../lib/duration.ts";
import { describeError } from "../../../lib/errors.ts";
import { compareText, count } from "../../../lib/text.ts";
import { slicer } from "../../../lib/timers.ts";
import type { TreeFile, TreeFiles } from "../../../policy/tree/files.ts";
import { loadTree } from "../../../policy/tree/load.ts";
import type { Actor } from "../../platform/caller.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Envoy } from "../envoys/mod.ts";
import type { Link, Questions } from "../link/mod.ts";
import type { SecretSupply } from "../secrets/mod.ts";
import type { Targets } from "../targets/mod.ts";
import type { Distribution } from "./distribution.ts";
import type { Edition } from "./edition.ts";
import {
  addedFiles,
  compareManifests,
  describeChanges,
  manifestDigest,
  manifestOf,
} from "./manifest.ts";
import { latestVersion } from "./version_store.ts";

interface Deps {
  db: Database;
  link: Link;
  questions: Questions;
  targets: Targets;
  supply: SecretSupply;
  distribution: Distribution;
}

export interface PlanOptions {
  actor: Actor;
  target?: string;
  /** In seconds. */
  timeout: number;
}

/** A plan under way. Its envoys may fetch the files of the policies that they were asked about. */
interface Trial {
  edition: Edition;
  asked: ReadonlySet<Envoy>;
  files: ReadonlyMap<string, TreeFile>;
}

/** Past this much of distinct answers, further ones are kept without their diffs. */
const DIFFS_LIMIT = 64 * MIB;

/** Asks envoys what an unpublished tree would do to them. */
export class Planner {
  readonly #trials = new Set<Trial>();

  constructor(private readonly deps: Deps) {
    deps.link.contentSources.push((envoy, digest) =>
      this.#trials.values().find(({ edition, asked }) =>
        asked.has(envoy) && edition.served.policyFor(envoy.hostname).content.has(digest)
      )?.files.get(digest)?.chunks()
    );
  }

  async plan(files: TreeFiles, { actor, target, timeout }: PlanOptions): Promise<PlanOutcome> {
    const { db, targets, supply, distribution } = this.deps;
    const among = target === undefined ? undefined : new Set(await targets.require(target));
    const { tree, warnings } = await loadTree(files);
    await supply.require(tree.secrets);
    const edition = await distribution.prepare(tree);
    const { affected, unmatched } = await distribution.impactOf(edition);
    const asked = new Set(affected.filter((envoy) => among?.has(envoy) ?? true));

    const [base, manifest] = [latestVersion(db), await manifestOf(files)];
    const changes = compareManifests(base?.manifest ?? [], manifest);
    const summary = `${describeChanges(changes)}; ${count(asked.size, "envoy")} asked`;
    const payload = { digest: manifestDigest(manifest), target, ...changes };
    db.write((tx) => tx.audit(actor, "config.plan", summary, payload));

    const byDigest = new Map(manifest.map(({ path, sha256 }) => [sha256, files.get(path)!]));
    const trial = { edition, asked, files: byDigest };
    this.#trials.add(trial);
    const answers = await this.#ask(trial, timeout * SECOND).finally(() =>
      this.#trials.delete(trial)
    );
    const base_version = base?.version ?? 0;
    return {
      ...changes,
      added_files: addedFiles(base?.manifest ?? [], manifest),
      warnings,
      base_version,
      affected_envoys: asked.size,
      unmatched,
      ...answers,
    };
  }

  async #ask(
    { edition, asked }: Trial,
    timeoutMs: number,
  ): Promise<Pick<PlanOutcome, "groups" | "unanswered">> {
    const groups = new Groups();
    const unanswered: PlanOutcome["unanswered"] = [];
    const answers: Promise<unknown>[] = [];
    const pause = slicer();
    const byPolicy = Map.groupBy(asked, ({ hostname }) => edition.served.policyFor(hostname));
    for (const [served, envoys] of byPolicy) {
      const policy = JSON.parse(new TextDecoder().decode(served.body.bytes));
      const lookups = edition.lookups.foundFor(served) ?? {};
      const ask = this.deps.questions.pose(planQuestion, { policy, lookups, timeoutMs }, timeoutMs);
      for (const envoy of envoys) {
        const { hostname } = envoy;
        answers.push(
          ask(envoy).then(
            (forecast) => groups.add(hostname, forecast),
            (error) => {
              const reason = describeError(error).replace(`${hostname} `, "");
              unanswered.push({ hostname, reason });
            },
          ),
        );
        await pause();
      }
    }
    await Promise.all(answers);
    unanswered.sort((a, b) => compareText(a.hostname, b.hostname));
    return { groups: groups.largestFirst(), unanswered };
  }
}

/** Hosts, by the answer that they gave. */
class Groups {
  readonly #byAnswer = new Map<string, PlanOutcome["groups"][number]>();
  #size = 0;

  add(hostname: string, forecast: Forecast): void {
    const json = JSON.stringify(forecast);
    const key = sha256(json);
    if (!this.#byAnswer.has(key)) {
      const changes = (this.#size += json.length) <= DIFFS_LIMIT
        ? forecast.changes
        : forecast.changes.map(({ diff: _, ...change }) => change);
      this.#byAnswer.set(key, { ...forecast, changes, hostnames: [] });
    }
    this.#byAnswer.get(key)!.hostnames.push(hostname);
  }

  largestFirst(): PlanOutcome["groups"] {
    const groups = [...this.#byAnswer.values()];
    for (const { hostnames } of groups) hostnames.sort();
    return groups.sort((a, b) =>
      b.hostnames.length - a.hostnames.length || compareText(a.hostnames[0]!, b.hostnames[0]!)
    );
  }
}
