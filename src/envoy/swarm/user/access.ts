/** How a user's command finds their envoy's node, and their own files. */
import { once } from "node:events";
import { existsSync } from "node:fs";
import { connect } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { MusterError } from "../../../lib/errors.ts";
import type { UserSubsystem } from "../../../policy/usercrates.ts";
import { Line } from "../../../swarm/rpc.ts";
import type { StateFolder } from "../../state/folder.ts";
import { doorName, doorsFolder } from "../doors.ts";
import { forPuddle } from "../verbs.ts";

export async function dialSocket(path: string, name: string): Promise<Line> {
  const socket = connect(path);
  await once(socket, "connect");
  return new Line(socket, name);
}

/** A connection on which the node knows who we are. */
export async function reachNode({ path }: StateFolder): Promise<Line> {
  const [own, anyones] = [Deno.uid() ?? undefined, undefined]
    .map((uid) => join(doorsFolder(path), doorName(uid))) as [string, string];
  try {
    return await dialSocket(existsSync(own) ? own : anyones, "the envoy");
  } catch (cause) {
    throw new MusterError("unavailable", `the swarm is not running for the envoy in ${path}`, {
      hint: "It takes a running envoy, and swarm.enabled on the server.",
      cause,
    });
  }
}

/** Like {@link reachNode}, and throws unless this user may use a subsystem on this host. */
export async function reachFor(state: StateFolder, subsystem: UserSubsystem): Promise<Line> {
  const node = await reachNode(state);
  await node.call(forPuddle.whoAmI, { subsystem });
  return node;
}

/** Where a user's own state of one subsystem is. */
export function homeFolder(subsystem: UserSubsystem | "sync"): string {
  return join(homedir(), ".muster", subsystem);
}

export function makeHomeFolder(subsystem: UserSubsystem | "sync"): void {
  Deno.mkdirSync(homeFolder(subsystem), { recursive: true, mode: 0o700 });
  Deno.chmodSync(homeFolder(subsystem), 0o700);
}
