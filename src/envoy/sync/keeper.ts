/** The process that syncs one user's folders, as that user. */
import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import process from "node:process";
import type { FolderKind } from "../../contract/swarm_sync.ts";
import { MINUTE, SECOND } from "../../lib/duration.ts";
import { describeError, MusterError, STATUS } from "../../lib/errors.ts";
import { tryLock } from "../../lib/lock_file.ts";
import { shutdownSignal, untilAborted } from "../../lib/shutdown.ts";
import { sleep } from "../../lib/timers.ts";
import { Pool, Service } from "../../swarm/rpc.ts";
import type { StateFolder } from "../state/folder.ts";
import { type Errand, forKeepers } from "../swarm/folder_verbs.ts";
import { homeFolder, makeHomeFolder, reachNode } from "../swarm/user/access.ts";
import { puddleFile, requirePuddle } from "../swarm/user/key_file.ts";
import { become } from "../users/worker.ts";
import { keeperSocket } from "./keeper_line.ts";
import { TendedLockbox } from "./lockbox/tended_lockbox.ts";
import { Longdrawer } from "./longdrawer.ts";
import { restore } from "./restore.ts";
import type { Tended } from "./tended.ts";
import { fromUser } from "./verbs.ts";

const TICK_MS = 2 * SECOND;
const MOST_LISTED = 1000;

type Folders = Map<FolderKind, Tended>;

/** Runs until its input ends, which it does when the envoy has gone. Then it locks the lockbox. */
export async function runKeeper(state: StateFolder, user: string, kinds: string[]): Promise<void> {
  const home = Deno.env.get("MUSTER_KEEPER_HOME");
  if (Deno.uid() === 0) await become(user);
  if (home) Deno.env.set("HOME", home);
  requirePuddle();
  if (Deno.statSync(puddleFile().path).uid !== Deno.uid()) {
    throw new MusterError("forbidden", `${puddleFile().path} is not ${user}'s`);
  }
  const orphaned = new AbortController();
  process.stdin.on("end", () => orphaned.abort()).resume();
  const signal = AbortSignal.any([shutdownSignal(), orphaned.signal]);
  makeHomeFolder("sync");
  using turn = await awaitTurn(signal);
  if (!turn) return;

  const node = new Pool(() => reachNode(state));
  const folders: Folders = new Map();
  if (kinds.includes("longdrawer")) folders.set("longdrawer", new Longdrawer(node));
  const lockbox = kinds.includes("lockbox") ? new TendedLockbox(node) : undefined;
  if (lockbox) folders.set("lockbox", lockbox);
  const service = serveUser(folders, lockbox);
  rmSync(keeperSocket(), { force: true });
  await once(
    createServer((socket) => service.serve(socket, {})).listen(keeperSocket()),
    "listening",
  );
  await Promise.race([
    untilAborted(signal),
    answerPeers({ state, node, folders }, signal),
    attend(node, folders, signal),
  ]);
  await lockbox?.lock().catch(() => {
    // This goes to the envoy's log, and the cause may name a file.
    throw new MusterError("conflict", "the lockbox could not be locked");
  });
}

/** The last keeper may still be locking, or the home may be shared with another host. */
async function awaitTurn(signal: AbortSignal): Promise<Disposable | undefined> {
  for (; !signal.aborted; await sleep(SECOND / 2, signal)) {
    const lock = tryLock(join(homeFolder("sync"), "keeper.lock"));
    if (lock) return lock;
  }
}

/** Tells the node how things stand, and hears whom to follow. The folders are tended without it. */
async function attend(node: Pool, folders: Folders, signal: AbortSignal): Promise<void> {
  const all = [...folders.values()];
  const tending = setInterval(() => all.forEach((own) => own.tend()), TICK_MS);
  all.forEach((own) => own.tend());
  for (; !signal.aborted; await sleep(TICK_MS, signal)) {
    const statuses = { folders: all.map((own) => own.status()) };
    const heard = await node.call(forKeepers.attend, statuses, { timeoutMs: MINUTE, signal })
      .catch(() => undefined);
    if (heard) folders.forEach((own, kind) => own.tend(heard.kin, heard.trash[kind]));
  }
  clearInterval(tending);
}

async function answerPeers(
  { state, node, folders }: { state: StateFolder; node: Pool; folders: Folders },
  signal: AbortSignal,
): Promise<void> {
  const carryOut = async (errand: Errand): Promise<void> => {
    const reply = await Promise.try(() => folderOf(folders, errand.kind).station.answer(errand))
      .catch((error) => {
        const status = error instanceof MusterError ? error.status : STATUS.invalid;
        return { refusal: { status, message: describeError(error) } };
      });
    await node.call(forKeepers.reply, { id: errand.id, ...reply });
  };
  for (; !signal.aborted; await sleep(SECOND, signal)) {
    try {
      using line = await reachNode(state);
      while (true) carryOut(await line.call(forKeepers.next, {}, { signal })).catch(() => {});
    } catch {
      // The node is restarting, and whoever was asking will ask again.
    }
  }
}

function serveUser(folders: Folders, lockbox: TendedLockbox | undefined): Service<object> {
  const service = new Service();
  const requireLockbox = (): TendedLockbox => folderOf(folders, "lockbox") && lockbox!;
  service.on(fromUser.status, ({ kind }) => folderOf(folders, kind).report());
  service.on(fromUser.trash, async ({ kind }) => {
    const all = await folderOf(folders, kind).discarded();
    return { total: all.length, items: all.slice(-MOST_LISTED).reverse() };
  });
  service.on(fromUser.restore, async ({ kind, ...wanted }) => {
    const own = folderOf(folders, kind);
    const paths = await restore(own.requireFolder(), await own.discarded(), wanted);
    return { count: paths.length, first: paths[0]! };
  });
  service.on(
    fromUser.resume,
    ({ kind, absence }) => folderOf(folders, kind).resume(absence).then(() => ({})),
  );
  service.on(
    fromUser.unlock,
    ({ seeds, until }) => requireLockbox().unlock(seeds, until).then(() => ({})),
  );
  service.on(fromUser.lock, async () => ({ notes: await lockbox?.lock() ?? [] }));
  service.on(
    fromUser.reencrypt,
    async ({ seeds }) => ({ count: await requireLockbox().reencrypt(seeds) }),
  );
  return service;
}

function folderOf(folders: Folders, kind: FolderKind): Tended {
  const found = folders.get(kind);
  if (found) return found;
  throw new MusterError("unavailable", `${kind} is not being synced for this user`);
}
