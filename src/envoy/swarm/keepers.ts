/** Runs one process for each user who has a synced folder. It gives up root before it reads one. */
import { FOLDER_KINDS } from "../../contract/swarm_sync.ts";
import { MINUTE, SECOND } from "../../lib/duration.ts";
import { describeError } from "../../lib/errors.ts";
import type { Log } from "../../lib/log.ts";
import { untilAborted } from "../../lib/shutdown.ts";
import { clip } from "../../lib/text.ts";
import { backoff, type Bell, settlesWithin, sleep } from "../../lib/timers.ts";
import type { Policy } from "../../policy/policy.ts";
import type { StateFolder } from "../state/folder.ts";
import { ownCommand } from "../users/worker_process.ts";
import { ownUser } from "./guests.ts";
import type { Home } from "./verbs.ts";

export interface Wanted extends Home {
  kinds: string[];
}

interface Deps {
  state: StateFolder;
  wanted(): Wanted[];
  bell: Bell;
  log: Log;
}

const RESTART = { firstMs: SECOND, longestMs: MINUTE };
/** For it to lock a lockbox. One that is killed does that when it next starts. */
const GRACE_MS = 20 * SECOND;

export function keepersFor(homes: Home[], open: string[], policy: Policy | undefined): Wanted[] {
  return homes.flatMap(({ user, home }) => {
    const own = user === ownUser();
    const flags: readonly string[] = own
      ? ["puddle", ...FOLDER_KINDS]
      : Deno.uid() === 0 && policy?.users?.find(({ name }) => name === user)?.swarm || [];
    const allows = (name: string): boolean => open.includes(name) && flags.includes(name);
    const kinds = FOLDER_KINDS.filter(allows);
    // Anyone else's home is the one that the system gives.
    return allows("puddle") && kinds.length > 0 ? [{ user, kinds, ...own && { home } }] : [];
  });
}

export async function runKeepers(deps: Deps, signal: AbortSignal): Promise<void> {
  const running = new Map<string, { stop: AbortController; ended: Promise<void> }>();
  for (;; await deps.bell.wait(Infinity, signal)) {
    const wanted = new Map(
      (signal.aborted ? [] : deps.wanted()).map((w) => [JSON.stringify(w), w]),
    );
    const leaving = [...running].filter(([key]) => !wanted.has(key));
    await Promise.all(leaving.map(([key, { stop, ended }]) => {
      running.delete(key);
      stop.abort();
      return ended;
    }));
    if (signal.aborted && running.size === 0) return;
    for (const [key, own] of wanted) {
      if (running.has(key)) continue;
      const stop = new AbortController();
      running.set(key, { stop, ended: keepRunning(deps, own, stop.signal) });
    }
  }
}

async function keepRunning({ state, log }: Deps, own: Wanted, signal: AbortSignal): Promise<void> {
  for (let [failures, told] = [0, ""]; !signal.aborted;) {
    const began = performance.now();
    const why = await runOnce(state, own, signal).catch(describeError);
    if (signal.aborted) return;
    if (told !== (told = why)) log.warn("a user's folders are not being synced", { ...own, why });
    if (performance.now() - began > MINUTE) failures = 0;
    await sleep(backoff(failures++, RESTART), signal);
  }
}

/** Gives why it has ended. Closing its input ends it, so it does not outlive the envoy. */
async function runOnce(
  { path }: StateFolder,
  { user, kinds, home }: Wanted,
  signal: AbortSignal,
): Promise<string> {
  const [program, ...args] = [...ownCommand(), "sync-keeper", user, ...kinds, "--state-dir", path];
  const child = new Deno.Command(program!, {
    // It prints nothing, and whoever waits for the envoy's output to end then waits for it too.
    ...{ args, stdin: "piped", stdout: "inherit", stderr: "piped" } as const,
    // Not HOME, which would have the launcher unpack there.
    env: home ? { MUSTER_KEEPER_HOME: home } : {},
    // Naming a uid, even our own, drops root's other groups.
    ...Deno.uid() === 0 && { uid: 0 },
  }).spawn();
  const lastWords = (async () => {
    let tail = "";
    for await (const text of child.stderr.pipeThrough(new TextDecoderStream())) {
      tail = (tail + text).slice(-1000);
    }
    return clip(tail.trim(), 1000);
  })();
  await Promise.race([child.status, untilAborted(signal)]);
  await child.stdin.close().catch(() => {});
  if (!await settlesWithin(child.status, GRACE_MS)) child.kill("SIGKILL");
  const { code, signal: killer } = await child.status;
  return await lastWords || `it ended with ${killer ?? code}`;
}
