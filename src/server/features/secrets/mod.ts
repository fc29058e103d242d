import { api } from "../../../contract/api.ts";
import type { Clock } from "../../../lib/clock.ts";
import { SECOND } from "../../../lib/duration.ts";
import type { Log } from "../../../lib/log.ts";
import type { Actor } from "../../platform/caller.ts";
import { fail, type Finding } from "../../platform/checks.ts";
import type { Database } from "../../platform/database/database.ts";
import { type Feature, repeat } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import type { Setup } from "../../platform/settings/load.ts";
import { judgeSecrets } from "../doctor/mod.ts";
import { AuditBacklog } from "./backlog.ts";
import { SecretsDesk } from "./desk.ts";
import { secretsPages } from "./pages/mod.tsx";
import type { SecretSupply } from "./supply.ts";

export { AuditBacklog } from "./backlog.ts";
export { SecretsDesk } from "./desk.ts";
export { secretsMigrations } from "./store.ts";
export { SecretSupply } from "./supply.ts";

interface Deps extends Setup {
  db: Database;
  supply: SecretSupply;
  /** How many envoys use or watch any of these secrets. */
  audienceOf(paths: readonly string[]): number;
  clock: Clock;
  log: Log;
}

/** How often a secret that envoys are waiting for is asked for again. */
const RETRY_MS = 5 * SECOND;

/** Storing secrets, and telling of their rotation. */
export function createSecrets(deps: Deps): Feature {
  const { db, supply, secretBackend: backend, audienceOf, clock, log } = deps;
  new AuditBacklog(deps.root).commit(db);
  const record = (actor: Actor, type: string, summary: string, payload?: object): void =>
    db.write((tx) => tx.audit(actor, type, summary, payload));
  const desk = (actor: Actor): SecretsDesk =>
    new SecretsDesk({
      backend,
      clock,
      record: (...entry) => record(actor, ...entry),
      inUse: (path) => supply.inUse(path),
      async changed(path): Promise<number> {
        await supply.reread(path === undefined ? supply.wanted : supply.kinOf(path), { actor });
        return path === undefined ? 0 : audienceOf(supply.kinOf(path));
      },
      replaced(path): void {
        if (supply.kinOf(path).length === 0) db.write((tx) => supply.announce(tx, path, actor));
      },
      closed: () => supply.forget(),
      problem: () => supply.problem,
    });

  return {
    pages: secretsPages,
    checks: [{
      name: "secrets",
      scope: "server",
      async run(): Promise<Finding> {
        if (!supply.problem) return await judgeSecrets(backend, [...supply.wanted][0]);
        const problem = `some hosts cannot be given their secrets: ${supply.problem}`;
        return fail(problem.replace(/\.$/, ""), 'See "muster secrets status".');
      },
    }],
    routes: [
      handle(api.secretsStatus, ({ caller }) => desk(caller).secretsStatus()),
      handle(api.listSecrets, ({ caller }) => desk(caller).listSecrets()),
      handle(api.getSecret, ({ caller, query }) => desk(caller).getSecret(query)),
      handle(api.setSecret, ({ caller, body }) => desk(caller).setSecret(body)),
      handle(api.deleteSecret, ({ caller, query }) => desk(caller).deleteSecret(query)),
      handle(api.lockSecrets, ({ caller }) => desk(caller).lockSecrets()),
      handle(api.unlockSecrets, ({ caller, body }) => desk(caller).unlockSecrets(body)),
      handle(api.rotateSecrets, ({ caller, body }) => desk(caller).rotateSecrets(body)),
      handle(api.resetSecrets, ({ caller, body }) => desk(caller).resetSecrets(body)),
      handle(api.secretRotated, async ({ caller, body: { path } }) => {
        const kin = supply.kinOf(path);
        if (kin.length > 0) {
          // So that a locked or absent backend is told to the caller, and no rotation is lost.
          await backend.read(kin[0]!);
          await supply.reread(kin, { actor: caller, anyway: true });
        } else {
          db.write((tx) => {
            record(caller, "secret.rotated", path, { path });
            supply.announce(tx, path, caller);
          });
        }
        return { path, affected: audienceOf(kin) };
      }),
      handle(api.secretAccessed, ({ caller, body: { path } }) => {
        record(caller, "secret_accessed", path, { path, reported: true });
        return { recorded: true as const };
      }),
      handle(api.secretsEvent, ({ caller, body }) => {
        record(caller, body.type, "as reported", { reported: true });
        return { recorded: true as const };
      }),
    ],
    async run(signal): Promise<void> {
      const { enabled, poll_interval } = deps.settings.watcher;
      await Promise.all([
        repeat(
          { name: "reading missing secrets", everyMs: RETRY_MS, log, signal },
          () => supply.reread(supply.missing),
        ),
        enabled && repeat(
          { name: "watching secrets", everyMs: poll_interval, log, signal },
          () => supply.reread(supply.wanted),
        ),
      ]);
    },
  };
}
