import { once } from "node:events";
import { connect } from "node:net";
import { type Address, formatAddress } from "../../../lib/address.ts";
import { MINUTE, SECOND } from "../../../lib/duration.ts";
import { describeError } from "../../../lib/errors.ts";
import { type Check, type Finding, pass, skip, warn } from "../../platform/checks.ts";
import type { Deps } from "./deps.ts";
import type { Sessions } from "./sessions.ts";

export function scrierCheck({ settings: { scrier }, clock }: Deps, sessions: Sessions): Check {
  const { enabled, guacd_addr, max_sessions } = scrier;
  // Pages ask every few seconds, and guacd logs each connection.
  let probe: { at: number; problem: Promise<string | undefined> } | undefined;
  return {
    name: "scrier",
    scope: "server",
    async run(): Promise<Finding> {
      if (!enabled) return skip("remote access is off");
      if (guacd_addr && (!probe || clock() - probe.at > MINUTE)) {
        probe = { at: clock(), problem: problemReaching(guacd_addr) };
      }
      const problem = await probe?.problem;
      if (problem) return warn(problem, "Start it, or correct scrier.guacd_addr.");
      const open = `${sessions.count} of ${max_sessions} remote sessions are open`;
      return sessions.count < max_sessions ? pass(open) : warn(open, "Raise scrier.max_sessions.");
    },
  };
}

async function problemReaching(address: Address): Promise<string | undefined> {
  const socket = connect(address).on("error", () => {});
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(3 * SECOND) });
  } catch (error) {
    return `cannot reach guacd at ${formatAddress(address)}: ${describeError(error)}`;
  } finally {
    socket.destroy();
  }
}
