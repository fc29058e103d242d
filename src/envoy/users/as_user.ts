/** Runs a usercrate's resources with no more privilege than their user has. */
import { HOUR, MINUTE } from "../../lib/duration.ts";
import { findOsAccount } from "../../lib/os_accounts.ts";
import { valueAt } from "../../lib/values.ts";
import type { Limits } from "../../policy/resources/limits.ts";
import type { Change, Host, Provider } from "../resources/provider.ts";
import { WorkerProcess } from "./worker_process.ts";

/** Their checks only read, and follow no link of the user's, so root may make them. */
const ONLY_READ = ["file", "directory", "symlink", "line", "block", "ini", "json", "yaml", "exec"];

/** The one worker that each run has, which serves until another user's turn comes. */
const workers = new WeakMap<Host["cleanup"], WorkerProcess>();

export function asUser(provider: Provider, user: string): Provider {
  const { name: type, runWhenChecked = [] } = provider.type;
  return {
    ...provider,
    async check(attributes, host): Promise<Change | undefined> {
      const account = await findOsAccount("passwd", user);
      if (!account) throw new Error(`there is no user "${user}" on this host`);
      if (account.id === Deno.uid()) return await provider.check(attributes, host);
      if (Deno.uid() !== 0) throw new Error(`only root can work as ${user}`);

      // Starting a worker is slow, and nearly always there is nothing to do.
      const harmless = ONLY_READ.includes(type) &&
        runWhenChecked.every((key) => valueAt(attributes, [key]) === undefined);
      const once = { ...attributes as Limits, retries: 0 };
      if (harmless && !await Promise.try(() => provider.check(once, host)).catch(() => true)) {
        return;
      }

      const { timeout = HOUR, retries = 0, retry_delay = MINUTE } = attributes as Limits;
      const limitMs = (timeout + retry_delay) * (retries + 1);
      const { around, notified, facilities: { streamEdit } } = host;
      const worker = await workerFor(user, host);
      const placed = { id: around.id, followsChange: around.followsChange?.(), notified };
      const check = { ...placed, type, attributes, facilities: { streamEdit } };
      const { change } = await worker.carryOut({ order: "check", ...check }, host, limitMs);
      return change && {
        ...change,
        apply: async () => (await worker.carryOut({ order: "apply" }, host, limitMs)).output,
      };
    },
  };
}

async function workerFor(user: string, { cleanup, signal }: Host): Promise<WorkerProcess> {
  const last = workers.get(cleanup);
  if (last?.alive && last.user === user) return last;
  await last?.[Symbol.asyncDispose]();
  const worker = cleanup.use(await WorkerProcess.start(user, signal));
  workers.set(cleanup, worker);
  return worker;
}
