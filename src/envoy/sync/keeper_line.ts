/** How a user's commands reach their keeper. Keys go this way, and never through the node. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describeError } from "../../lib/errors.ts";
import { remark, warn } from "../../lib/terminal.ts";
import { count } from "../../lib/text.ts";
import type { Line } from "../../swarm/rpc.ts";
import { dialSocket, homeFolder } from "../swarm/user/access.ts";
import { seedOf } from "./lockbox/keys.ts";
import { fromUser } from "./verbs.ts";

export function keeperSocket(): string {
  return join(homeFolder("sync"), "keeper.sock");
}

export function findKeeper(): Promise<Line | undefined> {
  return dialSocket(keeperSocket(), "the process that syncs your folders").catch(() => undefined);
}

/** Says whether it is now locked, with nothing left in the open. */
export async function lockIfOpen(): Promise<boolean> {
  using keeper = await findKeeper();
  const notes = (await keeper?.call(fromUser.lock, {}))?.notes ?? [];
  // There may be no keeper, or one that no longer has the lockbox in its care.
  if (existsSync(join(homeFolder("lockbox"), "open.json"))) {
    notes.push("~/lockbox is still open, and is locked when the envoy next syncs it");
  }
  notes.forEach(warn);
  return notes.length === 0;
}

/** `keys` is every private key that the puddle has had. */
export async function reencrypt(keys: readonly string[]): Promise<void> {
  if (!existsSync(homeFolder("lockbox"))) return;
  try {
    using keeper = await findKeeper();
    if (!keeper) throw new Error("it is not being synced just now");
    const done = await keeper.call(fromUser.reencrypt, { seeds: keys.map(seedOf) });
    if (done.count > 0) remark(`Re-encrypted ${count(done.count, "item")} of your lockbox.`);
  } catch (error) {
    warn(`your lockbox is re-encrypted when you next unlock it: ${describeError(error)}`);
  }
}
