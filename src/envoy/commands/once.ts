import { printRun } from "../../client/print_run.ts";
import type { RunReport } from "../../contract/runs.ts";
import { SECOND } from "../../lib/duration.ts";
import { describeError, MusterError, STATUS } from "../../lib/errors.ts";
import { createLog } from "../../lib/log.ts";
import { shutdownSignal } from "../../lib/shutdown.ts";
import { print, printJson, warn } from "../../lib/terminal.ts";
import { sleep } from "../../lib/timers.ts";
import { Agent } from "../agent.ts";
import type { StateFolder } from "../state/folder.ts";
import type { Hold } from "../state/holds.ts";
import { storedHold } from "./status.ts";

const DELIVERY_MS = 10 * SECOND;

/** Converges once and reports. If an envoy is running on the folder, that one does it. */
export async function once(state: StateFolder, { json }: { json?: boolean }): Promise<void> {
  state.requireIdentity();
  const outcome =
    await (state.runningProcess() === undefined ? byOurselves(state) : byAsking(state));
  if ("resources" in outcome) {
    if (json) printJson(outcome);
    else printRun(outcome);
    if (outcome.status !== "converged") Deno.exitCode = 1;
  } else if (outcome.kind === "expired") throw new MusterError("unavailable", outcome.message);
  else if (json) printJson({ held: outcome.kind, message: outcome.message });
  else print(`Nothing was changed: the envoy is ${outcome.message}`);
}

async function byOurselves(state: StateFolder): Promise<RunReport | Hold> {
  using _lock = await state.lock();
  const agent = new Agent(state, Date.now, createLog({ write: () => {} }));
  return await agent.whileLinked(shutdownSignal(), async () => {
    const failure = await agent.upToDate();
    if (failure && (failure.status !== STATUS.unavailable || !agent.policies.held)) throw failure;
    const warning = failure ? describeError(failure) : agent.policies.problem;
    if (warning) warn(`using the cached policy: ${warning}`);

    const outcome = agent.contact.hold() ?? await agent.converge("forced") ?? agent.contact.hold();
    await deliver(agent);
    return outcome ?? noRun();
  });
}

/** What cannot be delivered now stays in the outbox for the next time. */
async function deliver({ link, outbox }: Agent): Promise<void> {
  const deadline = performance.now() + DELIVERY_MS;
  const waitFor = async (done: () => boolean): Promise<void> => {
    while (link.connected && !done() && performance.now() < deadline) await sleep(2);
  };
  // The first may make the server ask for traits. The second's answer shows that they arrived.
  await waitFor(link.checkInAndFollow());
  await waitFor(link.checkInAndFollow());
  await waitFor(() => outbox.size === 0);
}

async function byAsking(state: StateFolder): Promise<RunReport | Hold> {
  const before = state.lastRun.readIfSound()?.id;
  state.runRequest.write(true);
  while (state.runRequest.read() && state.runningProcess() !== undefined) await sleep(50);
  const report = state.lastRun.read();
  return report && report.id !== before ? report : storedHold(state) ?? noRun();
}

function noRun(): never {
  throw new MusterError(
    "unavailable",
    "there was no run: the envoy has no policy yet, or was stopped",
  );
}
