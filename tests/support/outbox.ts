import { createLog } from "../../src/lib/log.ts";
import { MIGRATIONS } from "../../src/server/app.ts";
import { createEnvoys } from "../../src/server/features/envoys/mod.ts";
import { createNotifications } from "../../src/server/features/notifications/mod.ts";
import { Database } from "../../src/server/platform/database/database.ts";
import { Events } from "../../src/server/platform/events.ts";
import { localClient } from "../../src/server/platform/http/local_client.ts";
import { Metrics } from "../../src/server/platform/metrics.ts";
import { parseSettings } from "../../src/server/platform/settings/load.ts";
import { until } from "./mod.ts";

export function settingsFrom(given) {
  const text = JSON.stringify({ database: { dsn: "muster.db" }, ...given });
  return parseSettings("server.yaml", new TextEncoder().encode(text));
}

/**
 * The fleet's register and its notifications in this process, on a real database. Their clock
 * stands still until `pass` moves it.
 */
export function startOutbox(scratch, given, { now = Date.UTC(2030, 0, 1), ...more } = {}) {
  const notifications = { gather: "0", retry_delay: "10ms", ...given.notifications };
  const settings = settingsFrom({ ...given, notifications });
  const [clock, log] = [() => now, createLog({ write() {} })];
  const path = scratch.path("muster.db");
  const db = new Database({ path, migrations: MIGRATIONS, readers: 1, clock, log });
  const events = new Events(db, clock);
  const deps = { db, events, settings, metrics: new Metrics(), clock, log, root: scratch.root };
  const fleet = createEnvoys(deps);
  const apiUrl = "https://muster.example.org";
  const feature = createNotifications({ ...deps, ...more, envoys: fleet.envoys, apiUrl });
  const stop = new AbortController();
  const running = Promise.all([feature, fleet].map(({ run }) => run(stop.signal)));
  const client = localClient(new Map(feature.routes.map((own) => [own.route, own])), {
    caller: { name: "ann", role: "admin", source: "" },
  });
  const own = {
    db,
    api: client,
    envoys: fleet.envoys,
    clock,
    pass: (ms) => now += ms,
    takeOver: (reason) => db.write((tx) => feature.takeOver(tx, reason)),
    check: () => feature.checks[0].run(),
    emit: (...all) => db.write((tx) => all.forEach((notice) => events.emit(tx, notice))),
    raise: (...all) => db.write((tx) => all.forEach((notice) => events.raise(tx, notice))),
    clear: (...all) => db.write((tx) => all.forEach((name) => events.clear(tx, name))),
    enrol: (...hostnames) =>
      db.write((tx) =>
        hostnames.map((hostname) =>
          fleet.envoys.add(tx, {
            ...{ id: crypto.randomUUID(), hostname, publicKey: hostname, certificate: "" },
            ...{ certificateExpiresAt: 4e12, enrolledAt: now, ip: "192.0.2.1", agentVersion: "1" },
          })
        )
      ),
    target: async (name) =>
      (await client.listNotificationTargets()).targets.find((own) => own.name === name),
    /** Waits until a target is in a state. With `stepMs`, the clock moves that far at each look. */
    untilTarget: (name, wanted, stepMs = 0) =>
      until(`${name} is such that ${wanted}`, async () => {
        const target = await own.target(name);
        if (wanted(target)) return target;
        now += stepMs;
      }, { everyMs: 10 }),
    untilSent: (name, stepMs) => own.untilTarget(name, ({ pending }) => pending === 0, stepMs),
    async [Symbol.asyncDispose]() {
      stop.abort();
      await running;
      db[Symbol.dispose]();
    },
  };
  return own;
}
