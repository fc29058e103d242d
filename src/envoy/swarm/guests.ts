/** Who on this host may use the swarm, by their usercrates. */
import { userInfo } from "node:os";
import { z } from "zod/v4";
import { MINUTE } from "../../lib/duration.ts";
import { findOsAccount } from "../../lib/os_accounts.ts";
import { runProgram } from "../../lib/process.ts";
import type { Policy } from "../../policy/policy.ts";
import { USER_SUBSYSTEMS } from "../../policy/usercrates.ts";
import type { StateFolder } from "../state/folder.ts";
import { ownCommand } from "../users/worker_process.ts";
import type { Guests } from "./doors.ts";

/** The envoy's own user, which is root, needs no usercrate. */
export async function guestsOf(policy: Policy | undefined): Promise<Guests> {
  const guests: Guests = new Map([[undefined, { user: null, grants: [], isEnvoy: false }]]);
  const own = Deno.uid()!;
  for (const { name, swarm } of own === 0 ? policy?.users ?? [] : []) {
    const account = swarm && await findOsAccount("passwd", name);
    if (account) guests.set(account.id, { user: name, grants: swarm, isEnvoy: false });
  }
  const grants = [...USER_SUBSYSTEMS];
  return guests.set(own, { user: ownUser(), grants, isEnvoy: false, isOwner: true });
}

export function ownUser(): string {
  return Deno.uid() === 0 ? "root" : userInfo().username;
}

/** Removes the poolq state of each user whose usercrate has stopped allowing it, as that user. */
export async function scrubFormerPosters(
  state: StateFolder,
  { users = [] }: Policy,
): Promise<void> {
  const file = state.file("poolq-users.json", z.array(z.string()));
  const before = file.readIfSound() ?? [];
  const now = users.filter(({ swarm }) => swarm?.includes("poolq")).map(({ name }) => name);
  const failed: string[] = [];
  for (const user of before.filter((name) => !now.includes(name))) {
    if (!await findOsAccount("passwd", user)) continue;
    const [program, ...args] = [...ownCommand(), "poolq", "scrub", user];
    const ids = { uid: 0, gid: 0 };
    if ((await runProgram(program!, args, { timeoutMs: MINUTE, ids })).exitCode !== 0) {
      failed.push(user);
    }
  }
  if ([...now, ...failed].join() !== before.join()) file.write([...now, ...failed]);
}
