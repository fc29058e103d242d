/** Remote access. This file is all of it that an envoy loads until a session is asked for. */
import { existsSync } from "node:fs";
import { keyUsedNotice, scrierPortsNotice, tunnelQuestion } from "../../contract/scrier_stream.ts";
import type { Clock } from "../../lib/clock.ts";
import { MusterError } from "../../lib/errors.ts";
import type { Log } from "../../lib/log.ts";
import type { Link } from "../link/link.ts";
import { answerQuestions } from "../link/questions.ts";
import type { Credentials } from "../state/credentials.ts";
import type { StateFolder } from "../state/folder.ts";
import { LENT_KEYS_FILE } from "../state/lent_lines.ts";
import type { Tunnels } from "./tunnels.ts";

export interface Deps {
  state: StateFolder;
  link: Link;
  credentials: Credentials;
  mask(text: string): string;
  stopping: AbortSignal;
  clock: Clock;
  log: Log;
}

export function offerRemoteAccess(deps: Deps): void {
  const { state, link, log } = deps;
  let allowed: number[] = [];
  let loaded: Promise<Tunnels> | undefined;
  const tunnels = (): Promise<Tunnels> =>
    loaded ??= import("./tunnels.ts").then(({ Tunnels }) => new Tunnels(deps));

  // Loading takes back the keys that a crash left behind.
  if (existsSync(state.at(LENT_KEYS_FILE))) {
    tunnels().catch((error) => log.error("could not take back lent keys", { error }));
  }
  link.on("connected", () => allowed = []);
  link.onNotice(scrierPortsNotice, ({ ports }) => allowed = ports);
  link.onNotice(keyUsedNotice, ({ session }) => void loaded?.then((own) => own.keyUsed(session)));
  answerQuestions(deps, tunnelQuestion, async (order) => {
    if (!allowed.includes(order.port)) {
      throw new MusterError("forbidden", `port ${order.port} is not in scrier.allowed_ports`);
    }
    await (await tunnels()).open(order);
    return {};
  });
}
