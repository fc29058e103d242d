/** Settings that would take a fleet too long to show, given to the parts that read them. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readdirSync } from "node:fs";
import { Scratch } from "../scripts/fleet/scratch.ts";
import { SUBSYSTEMS } from "../src/contract/swarm.ts";
import { Scheduler } from "../src/envoy/converge/scheduler.ts";
import { Trash } from "../src/envoy/sync/engine/trash.ts";
import { KIB } from "../src/lib/bytes.ts";
import { sha256 } from "../src/lib/digest.ts";
import { DAY, HOUR, MINUTE } from "../src/lib/duration.ts";
import { createLog } from "../src/lib/log.ts";
import { createFolders } from "../src/server/features/folders/mod.ts";
import { sendDirectives } from "../src/server/features/link/directives.ts";
import { createOpsPuddle } from "../src/server/features/ops_puddle/mod.ts";
import { bootAddress } from "../src/server/features/sandgorgon/boot/listener.ts";
import { dhcpConfig } from "../src/server/features/sandgorgon/boot/dhcp.ts";
import { Images } from "../src/server/features/sandgorgon/images.ts";
import { Gossip } from "../src/server/features/spanner/gossip/gossip.ts";
import { Gates } from "../src/server/features/swarm/gates.ts";
import { createSwarm } from "../src/server/features/swarm/mod.ts";
import { LocalStore } from "../src/server/platform/secrets/local_store.ts";
import { parseSettings } from "../src/server/platform/settings/load.ts";

function settingsWith(more) {
  const text = JSON.stringify({ database: { dsn: "muster.db" }, ...more });
  return parseSettings("server.yaml", Buffer.from(text));
}

const log = createLog({ write() {} });

/** Runs a loop until it settles down to wait for a minute or more, and gives that wait in minutes. */
async function longWaitOf(loop) {
  const [stop, { random }, real] = [new AbortController(), Math, setTimeout];
  let wait;
  Math.random = () => 1;
  globalThis.setTimeout = (then, ms) => {
    if (ms < MINUTE) return real(then, ms);
    wait ??= Math.round(ms / MINUTE);
    queueMicrotask(() => stop.abort());
    return real(then, 0);
  };
  try {
    await loop(stop.signal);
  } finally {
    Math.random = random;
    globalThis.setTimeout = real;
  }
  return wait;
}

Deno.test("checkin.jitter_percent moves an envoy's next run by up to that much", async () => {
  for (const [jitter_percent, minutes] of [[0, 100], [7, 107]]) {
    const settings = settingsWith({ checkin: { converge_interval: "100m", jitter_percent } });
    let told;
    const session = { envoy: {}, notify: (_, directives) => told = directives };
    sendDirectives({ onConnect: (send) => send(session) }, { envoys: { onChange() {} }, settings });
    const scheduler = (signal) =>
      new Scheduler({
        converge: () => Promise.resolve(new Set()),
        watched: () => new Map(),
        hold() {},
        timings: () => told,
        log,
      }).run(signal);
    assert.equal(await longWaitOf(scheduler), minutes);
  }
});

Deno.test("a bolt that did not answer is asked again after tier1_interval", async () => {
  for (const minutes of [2, 9]) {
    const snapshot = { tier1_interval: `${minutes}m`, tier2_interval: "1h" };
    const gossip = new Gossip({
      db: { get() {} },
      membership: { others: [{ pubkey: "b" }], onChange() {} },
      channel: { ask: () => Promise.reject(new Error("away")) },
      settings: settingsWith({ spanner: { snapshot, transport: { multicast: false } } }),
      clock: () => DAY,
      log,
    });
    gossip.spread = () => {};
    assert.equal(await longWaitOf((signal) => gossip.run(signal)), minutes);
  }
});

Deno.test("each subsystem's gate opens that one alone, on the hosts that it names", () => {
  for (const own of SUBSYSTEMS) {
    const swarm = { enabled: ["-web-2", "*"], [own]: { enabled: ["web-*"] } };
    const gates = new Gates(settingsWith({ swarm }).swarm);
    const open = ["web-1", "web-2", "db-1"].map((hostname) =>
      gates.openFor({ hostname, revokedAt: null })
    );
    assert.deepEqual(open, [[own], [], []]);
  }
});

Deno.test("each kind of folder has a trash of its own age and size", () => {
  /** What is left after `ms` of two files of 1 KiB, in each kind's trash, under an envoy's orders. */
  const left = (swarm, ms) => {
    const hub = { reports: () => [], listeners: [], contributors: [] };
    createFolders({ settings: settingsWith({ swarm }), swarm: { hub }, envoys: { onChange() {} } });
    const rules = hub.contributors[0]({ id: "e" }).trash;
    return ["longdrawer", "lockbox"].map((kind) => {
      using scratch = new Scratch();
      const trash = new Trash(scratch.path("trash"));
      scratch.write({ old: "x".repeat(KIB), new: "x".repeat(KIB) });
      for (const name of ["old", "new"]) trash.put(scratch.path(name), name);
      trash.prune(rules[kind], Date.now() + ms);
      return trash.list().map(({ path }) => path).join();
    });
  };
  assert.deepEqual(left({}, 2 * DAY), ["old,new", "old,new"]);
  assert.deepEqual(left({ longdrawer: { trash_retention: "1d" } }, 2 * DAY), ["", "old,new"]);
  assert.deepEqual(left({ lockbox: { trash_retention: "1d" } }, 2 * DAY), ["old,new", ""]);
  assert.deepEqual(left({ longdrawer: { trash_size: "1KiB" } }, 2 * HOUR), ["new", "old,new"]);
  assert.deepEqual(left({ lockbox: { trash_size: "1KiB" } }, 2 * HOUR), ["old,new", "new"]);
});

Deno.test("under swarm.bandwidth_limit each chunk waits for its turn", async () => {
  const waitsUnder = async (swarm) => {
    const { origin } = await createSwarm({
      settings: settingsWith({ swarm }),
      db: { all: () => [] },
      envoys: { onChange() {} },
      link: { onConnect() {}, onNotice() {} },
      metrics: { total() {} },
    });
    const [waits, real] = [[], setTimeout];
    performance.now = () => 0;
    globalThis.setTimeout = (then, ms) => (waits.push(ms), real(then, 0));
    try {
      await Array.fromAsync(origin.paced(Array(3).fill(new Uint8Array(64 * KIB))));
    } finally {
      delete performance.now;
      globalThis.setTimeout = real;
    }
    return waits;
  };
  assert.deepEqual(await waitsUnder({}), []);
  assert.deepEqual(await waitsUnder({ bandwidth_limit: "128KiB" }), [500, 1000]);
});

Deno.test("an ops-puddle is made in spanner.ops_puddle_dir", () => {
  using scratch = new Scratch();
  const { puddle } = createOpsPuddle({
    root: scratch.root,
    settings: settingsWith({ spanner: { ops_puddle_dir: "ours" } }),
    secretBackend: Object.assign(Object.create(LocalStore.prototype), {
      deriveKey: () => Buffer.alloc(32),
    }),
    db: { write() {} },
    clock: Date.now,
  });
  puddle.init({ friendly_name: "ops", member_pubkey: "0".repeat(64) });
  assert.deepEqual(readdirSync(scratch.path("ours")).sort(), ["ops-puddle.json", "seed.sealed"]);
});

Deno.test("images are taken from sandgorgon.images_dir, and machines sent to boot_url", async () => {
  using scratch = new Scratch();
  scratch.write({ "images/kernel": "usual", "pxe/kernel": "ours" });
  const sandgorgon = { images_dir: "pxe", boot_url: "http://boot.example.org:81" };
  const settings = settingsWith({ sandgorgon });
  const images = new Images({ root: scratch.root, settings });
  assert.match(await images.pathOf({ path: "kernel", sha256: sha256("ours") }), /pxe\/kernel$/);
  await assert.rejects(
    images.pathOf({ path: "../images/kernel", sha256: sha256("usual") }),
    /is not in/,
  );
  assert.match(
    dhcpConfig({}, bootAddress(settings).url),
    /,http:\/\/boot.example.org:81\/boot.ipxe$/m,
  );
});
