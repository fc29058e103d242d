/** Following a rollout, and how one reads on a terminal. */
import type { Client } from "../client/client.ts";
import type { RolloutProgress } from "../contract/config_rollout.ts";
import { parseDuration } from "../lib/duration.ts";
import { clearProgress } from "../lib/progress_line.ts";
import { paint, print, printTable, relativeTime, type Span } from "../lib/terminal.ts";
import { sleep } from "../lib/timers.ts";
import { notAsking, offerOnInterrupt, showProgress, untilEnd } from "./following.ts";

interface Following {
  version: number;
  /** How long the envoys have, as a duration, once they have all been given it. */
  timeout?: string;
  json?: boolean;
}

export const USUAL_WAIT = "10m";
const POLL_MS = { first: 25, longest: 500 };
const BAR_WIDTH = 20;

/** Gives the rollout as it is when it has settled, or when time is up. */
export async function followRollout(
  api: Client,
  { version, timeout = USUAL_WAIT, json }: Following,
): Promise<RolloutProgress> {
  let last = await api.getRollout({ version });
  using _offer = offerOnInterrupt({
    question: `Roll version ${version} back?`,
    stop: () => api.rollbackConfig({ version: String(last.base_version), origin: Deno.hostname() }),
    parting: `The rollout goes on. Follow it with "muster config rollout ${version} --wait".`,
  });
  let [stagedAt, wave] = [performance.now(), 0];
  for await (const { rollout } of untilEnd(() => Promise.resolve(poll(api, version)))) {
    await notAsking();
    last = rollout;
    if (rollout.state === "staging") stagedAt = performance.now();
    if (performance.now() - stagedAt > parseDuration(timeout)!) break;
    if (rollout.state === "staging" && rollout.wave !== wave && !json) {
      clearProgress();
      print(`${stageOf(rollout)}: ${rollout.in_wave.join(", ")}`);
      wave = rollout.wave;
    }
    const { converged, failed, total } = rollout.envoys;
    const done = Math.floor(BAR_WIDTH * (converged + failed) / (total || 1));
    showProgress(`${"█".repeat(done).padEnd(BAR_WIDTH, "░")} ${tally(rollout)}`);
  }
  clearProgress();
  return last;
}

async function* poll(
  api: Client,
  version: number,
): AsyncGenerator<{ type: "progress" | "end"; rollout: RolloutProgress }> {
  for (let pause = POLL_MS.first;; await sleep(pause = Math.min(pause * 1.5, POLL_MS.longest))) {
    const rollout = await api.getRollout({ version });
    yield { type: rollout.settled ? "end" : "progress", rollout };
  }
}

export function hasFailed({ state, settled, envoys }: RolloutProgress): boolean {
  return !settled || envoys.failed > 0 || state === "rolled_back" || state === "superseded";
}

export function printRollout(rollout: RolloutProgress): void {
  const { version, state, reason, failures, laggards, deadline } = rollout;
  printTable(undefined, [
    ...failures.map(({ hostname, detail }) => [paint("red", "  failed"), hostname, detail]),
    ...laggards.map(({ hostname, detail }) => [paint("yellow", "  not yet"), hostname, detail]),
  ]);
  const heading: Record<typeof state, Span> = {
    staging: `Version ${version}, ${stageOf(rollout).toLowerCase()}`,
    watching: `Version ${version}`,
    complete: paint(hasFailed(rollout) ? "yellow" : "green", `Version ${version}`),
    rolled_back: paint("red", `Version ${version} was rolled back`),
    superseded: paint("yellow", `Version ${version} was superseded`),
  };
  print(heading[state], reason ? `: ${reason}. At that time` : "", `: ${tally(rollout)}.`);
  if (state === "watching") print(`Its rollback window ends ${relativeTime(deadline)}.`);
}

function stageOf({ wave, canary_wave }: RolloutProgress): string {
  return canary_wave ? "Canaries" : `Wave ${wave}`;
}

function tally(
  { envoys: { total, converged, failed, pending, away, waiting } }: RolloutProgress,
): string {
  const others = Object.entries({ failed, pending, away, "not given it": waiting })
    .filter(([, amount]) => amount > 0).map(([word, amount]) => `${amount} ${word}`);
  return [`${converged} of ${total} converged`, ...others].join(", ");
}
