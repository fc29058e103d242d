import { SECOND } from "../../lib/duration.ts";
import { createLog, type LogLevel } from "../../lib/log.ts";
import { shutdownSignal } from "../../lib/shutdown.ts";
import { releaseStartupPages } from "../../lib/startup_pages.ts";
import { VERSION } from "../../lib/version.ts";
import { Agent } from "../agent.ts";
import type { StateFolder } from "../state/folder.ts";

/** By then it has connected, run its policy and collected its traits. */
const STARTED_MS = 30 * SECOND;

export async function run(state: StateFolder, { logLevel }: { logLevel: LogLevel }): Promise<void> {
  const signal = shutdownSignal();
  const { hostname } = state.requireIdentity();
  using _lock = await state.lock();
  const log = createLog({ level: logLevel });
  const agent = new Agent(state, Date.now, log);
  log.info("the envoy is running", { hostname, version: VERSION });
  const started = setTimeout(() => {
    try {
      releaseStartupPages();
    } catch (error) {
      log.debug("could not give back the memory that starting took", { error });
    }
  }, STARTED_MS);
  await agent.run(signal).finally(() => clearTimeout(started));
  log.info("stopped");
}
