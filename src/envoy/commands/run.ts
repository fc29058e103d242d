import { parseAddress } from "../../lib/address.ts";
import { parseDuration, SECOND } from "../../lib/duration.ts";
import { MusterError } from "../../lib/errors.ts";
import { replaceProcess } from "../../lib/exec.ts";
import { createLog, type Log, type LogLevel } from "../../lib/log.ts";
import { shutdownSignal } from "../../lib/shutdown.ts";
import { releaseStartupPages } from "../../lib/startup_pages.ts";
import { VERSION } from "../../lib/version.ts";
import { Agent } from "../agent.ts";
import type { StateFolder } from "../state/folder.ts";
import { runTrial } from "../update/trial.ts";
import { Updater } from "../update/updater.ts";

/** By then it has connected, run its policy and collected its traits. */
const STARTED_MS = 30 * SECOND;

interface Options {
  logLevel: LogLevel;
  swarmListen: string;
  /** Given by an envoy that is trying this build: how long it has to check in. */
  trial?: string;
}

export async function run(
  state: StateFolder,
  { logLevel, swarmListen, trial }: Options,
): Promise<void> {
  const signal = shutdownSignal();
  const { hostname } = state.requireIdentity();
  const log = createLog({ level: logLevel });
  const listening = { listen: parseAddress(swarmListen)!, logLevel };
  if (trial) {
    using _lock = await state.lock();
    return await runTrial(new Agent(state, Date.now, log), {
      limitMs: parseDuration(trial)!,
      listening,
    }, signal);
  }
  const updater = new Updater(state, log);
  while (!signal.aborted) {
    {
      using _lock = await state.lock();
      const agent = new Agent(state, Date.now, log);
      log.info("the envoy is running", { hostname, version: VERSION });
      const makeWay = updater.follow(agent, signal);
      const started = setTimeout(() => giveBackMemory(log), STARTED_MS);
      await agent.run(AbortSignal.any([signal, makeWay]), listening).finally(() =>
        clearTimeout(started)
      );
    }
    const updated = await updater.conclude(signal);
    if (!updated || signal.aborted) continue;
    log.info("starting the new build");
    replaceProcess(updated, Deno.args);
    throw new MusterError("internal", `${updated} is in place, and could not be started`);
  }
  log.info("stopped");
}

function giveBackMemory(log: Log): void {
  try {
    releaseStartupPages();
  } catch (error) {
    log.debug("could not give back the memory that starting took", { error });
  }
}
