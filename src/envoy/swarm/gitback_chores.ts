/** What gitback needs of root. */
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { REMOTE_HELPER } from "../../contract/swarm_names.ts";
import { MINUTE } from "../../lib/duration.ts";
import { thisExecutable } from "../../lib/executable.ts";
import type { Log } from "../../lib/log.ts";
import { findOsAccount } from "../../lib/os_accounts.ts";
import { runProgram } from "../../lib/process.ts";
import type { Bell } from "../../lib/timers.ts";
import type { Policy } from "../../policy/policy.ts";
import type { StateFolder } from "../state/folder.ts";
import { ownCommand } from "../users/worker_process.ts";
import { ownUser } from "./guests.ts";

interface Deps {
  state: StateFolder;
  policy(): Policy | undefined;
  isOpen(): boolean;
  bell: Bell;
  log: Log;
}

/** Each minute, has the envelopes that a user's command left undelivered handed in, as that user. */
export async function tendGitback(deps: Deps, signal: AbortSignal): Promise<void> {
  const { state, policy, isOpen, bell, log } = deps;
  for (let linked = false; !signal.aborted; await bell.wait(MINUTE, signal)) {
    if (!isOpen()) continue;
    if (!linked) linkRemoteHelper(log);
    linked = true;
    const isRoot = Deno.uid() === 0;
    const users = isRoot && policy()?.users?.filter(({ swarm }) => swarm?.includes("gitback")) ||
      [];
    for (const user of [ownUser(), ...users.map(({ name }) => name)]) {
      if (!await hasPending(user)) continue;
      const [program, ...args] = [...ownCommand(), "gitback", "sweep", user];
      const { exitCode, stderr } = await runProgram(
        program!,
        [...args, "--state-dir", state.path],
        {
          timeoutMs: 5 * MINUTE,
          signal,
          ids: isRoot ? { uid: 0, gid: 0 } : undefined,
        },
      ).catch((error) => ({ exitCode: 1, stderr: String(error) }));
      if (exitCode !== 0) log.warn("could not hand in a user's envelopes", { user, stderr });
    }
  }
}

/** A home may be on a share that hangs, and that must not stop the envoy. */
async function hasPending(user: string): Promise<boolean> {
  const home = (await findOsAccount("passwd", user))?.fields[5];
  try {
    for await (const { name } of Deno.readDir(`${home}/.muster/gitback/pending`)) {
      if (name.endsWith(".json")) return true;
    }
  } catch {
    // Most have no such folder.
  }
  return false;
}

/** Git finds its helpers by name, and an envoy that was installed earlier has no such link. */
function linkRemoteHelper(log: Log): void {
  const { path } = thisExecutable();
  const link = path && join(dirname(path), REMOTE_HELPER);
  try {
    if (link && !existsSync(link)) Deno.symlinkSync(basename(path), link);
  } catch (error) {
    if (!existsSync(link!)) log.warn(`could not make ${link}, which git needs`, { error });
  }
}
