import { createLog, type LogLevel } from "../../lib/log.ts";
import { shutdownSignal } from "../../lib/shutdown.ts";
import { VERSION } from "../../lib/version.ts";
import { Agent } from "../agent.ts";
import type { StateFolder } from "../state/folder.ts";

export async function run(state: StateFolder, { logLevel }: { logLevel: LogLevel }): Promise<void> {
  const signal = shutdownSignal();
  const { hostname } = state.requireIdentity();
  using _lock = await state.lock();
  const log = createLog({ level: logLevel });
  const agent = new Agent(state, Date.now, log);
  log.info("the envoy is running", { hostname, version: VERSION });
  await agent.run(signal);
  log.info("stopped");
}
