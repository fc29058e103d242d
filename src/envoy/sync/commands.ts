/** What `muster-envoy longdrawer` and `muster-envoy lockbox` do. */
import type { FolderKind } from "../../contract/swarm_sync.ts";
import { formatBytes } from "../../lib/bytes.ts";
import { timestamp, timestampOrNull } from "../../lib/clock.ts";
import { parseDuration, SECOND } from "../../lib/duration.ts";
import { MusterError } from "../../lib/errors.ts";
import { askSecret } from "../../lib/prompts.ts";
import {
  paint,
  print,
  printFacts,
  printJson,
  printTable,
  relativeTime,
  remark,
  warn,
} from "../../lib/terminal.ts";
import { count } from "../../lib/text.ts";
import { sleep } from "../../lib/timers.ts";
import type { Line } from "../../swarm/rpc.ts";
import type { StateFolder } from "../state/folder.ts";
import { reachFor } from "../swarm/user/access.ts";
import { openKeys, requirePuddle } from "../swarm/user/key_file.ts";
import { findKeeper, lockIfOpen } from "./keeper_line.ts";
import { seedOf } from "./lockbox/keys.ts";
import { fromUser, type Report } from "./verbs.ts";

/** The envoy starts a keeper a moment after the puddle has come. */
const STARTING_MS = 30 * SECOND;

export async function status(
  state: StateFolder,
  kind: FolderKind,
  { json }: { json?: boolean },
): Promise<void> {
  using keeper = await reachKeeper(state, kind);
  const report = await keeper.call(fromUser.status, { kind });
  const { path, files, size, unlocked, conflicts, problems, peers, notes } = report;
  const locksAt = timestampOrNull(report.locksAt);
  if (json) {
    return printJson({
      ...{ path, state: report.state, file_count: files, total_bytes: size },
      ...kind === "lockbox" && { unlocked, locks_at: locksAt },
      ...{ peers, conflicts, problems, notes },
    });
  }
  const sealed = kind === "lockbox" && !unlocked;
  printFacts({
    Folder: path,
    State: paint(/idle|syncing/.test(report.state) ? "green" : "red", report.state),
    Lock: kind !== "lockbox"
      ? null
      : sealed
      ? "locked"
      : `unlocked; locks ${relativeTime(locksAt)}`,
    Holds: `${count(files, sealed ? "encrypted item" : "file")}, ${formatBytes(size)}`,
  });
  print();
  if (peers.length === 0) {
    warn("no other host has your puddle's present key, so this is the only copy");
  } else {
    printTable(
      ["HOST", "USER", ""],
      peers.map(({ hostname, user, problem }) => [
        ...[hostname, user],
        problem ? paint("yellow", problem) : paint("green", "connected"),
      ]),
    );
  }
  tellOfTrouble(report);
}

export async function trash(
  state: StateFolder,
  kind: FolderKind,
  { json }: { json?: boolean },
): Promise<void> {
  using keeper = await reachKeeper(state, kind);
  const { total, items } = await keeper.call(fromUser.trash, { kind });
  const files = items.map(({ at, ...own }) => ({ ...own, trashed_at: timestamp(at) }));
  if (json) return printJson({ total, files });
  if (total === 0) return remark("This host's trash is empty.");
  printTable(
    ["ID", "WHEN", "SIZE", "PATH"],
    files.map((own) => [own.id, relativeTime(own.trashed_at), formatBytes(own.size), own.path]),
  );
  if (total > files.length) remark(`These are the last ${files.length} of ${total}.`);
}

export async function restore(
  state: StateFolder,
  kind: FolderKind,
  wanted: { path: string; id?: string },
): Promise<void> {
  using keeper = await reachKeeper(state, kind);
  const done = await keeper.call(fromUser.restore, { kind, ...wanted });
  remark(`Restored ${done.count === 1 ? done.first : count(done.count, "file")}.`);
}

export async function resume(
  state: StateFolder,
  kind: FolderKind,
  absence: "delete" | "forget",
): Promise<void> {
  using keeper = await reachKeeper(state, kind);
  await keeper.call(fromUser.resume, { kind, absence });
  remark(`What is missing is being ${absence === "delete" ? "deleted everywhere" : "fetched"}.`);
}

export async function unlock(
  state: StateFolder,
  options: { passphraseStdin?: boolean; for: string },
): Promise<void> {
  using keeper = await reachKeeper(state, "lockbox");
  const flag = { name: "--passphrase-stdin", given: options.passphraseStdin };
  const keys = await openKeys(requirePuddle(), await askSecret("passphrase", flag));
  const until = Date.now() + parseDuration(options.for)!;
  await keeper.call(fromUser.unlock, { seeds: keys.map(seedOf), until });
  const report = await keeper.call(fromUser.status, { kind: "lockbox" });
  remark(`${report.path} is open for ${options.for}.`);
  tellOfTrouble(report);
}

/** It needs no envoy and no gate: locking is always allowed. */
export async function lock(): Promise<void> {
  if (await lockIfOpen()) remark("Locked.");
  else Deno.exitCode = 1;
}

function tellOfTrouble({ conflicts, problems, notes }: Report): void {
  for (const path of conflicts) warn(`${path} is the other side of a conflict`);
  for (const { path, why } of problems) warn(`${path} is not synced: ${why}`);
  notes.forEach(warn);
}

async function reachKeeper(state: StateFolder, kind: FolderKind): Promise<Line> {
  using _node = await reachFor(state, kind);
  requirePuddle();
  for (let waited = 0; waited < STARTING_MS; waited += 100) {
    const keeper = await findKeeper();
    if (keeper) return keeper;
    await sleep(100);
  }
  throw new MusterError("unavailable", `your ${kind} is not being synced`, {
    hint: 'Run "muster-envoy puddle unlock" once. If you have, the envoy\'s log says why.',
  });
}
