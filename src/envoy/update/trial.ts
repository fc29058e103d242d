import { SECOND } from "../../lib/duration.ts";
import { MusterError } from "../../lib/errors.ts";
import { untilAborted } from "../../lib/shutdown.ts";
import { print } from "../../lib/terminal.ts";
import { settlesWithin, sleep } from "../../lib/timers.ts";
import type { Agent } from "../agent.ts";
import type { Listening } from "../swarm/mod.ts";
import { CHECKED_IN } from "./candidate.ts";

/** Long enough for its first run to have begun. */
const STEADY_MS = SECOND;

/** Runs a new build as the envoy, until it has checked in and run its policy. Throws if it cannot. */
export async function runTrial(
  agent: Agent,
  { limitMs, listening }: { limitMs: number; listening: Listening },
  signal: AbortSignal,
): Promise<void> {
  const over = new AbortController();
  const stopping = AbortSignal.any([signal, over.signal]);
  const answered = new Promise<void>((resolve) => agent.link.on("answered", resolve));
  const running = agent.run(stopping, listening);
  const prove = async (): Promise<void> => {
    // The old build keeps the time. This limit is for when that has been killed meanwhile.
    await settlesWithin(Promise.race([answered, untilAborted(stopping)]), 2 * limitMs);
    if (!agent.link.connected) throw new MusterError("unavailable", "the server has not answered");
    await agent.policies.settled();
    if (agent.state.policy.readIfSound() && !agent.policies.held) {
      throw new MusterError("conflict", "this build cannot read the policy in force");
    }
    print(CHECKED_IN);
    await sleep(STEADY_MS, stopping);
    await agent.untilIdle(stopping);
  };
  try {
    await Promise.race([prove(), running]);
  } finally {
    over.abort();
    await running;
  }
}
