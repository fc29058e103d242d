import { once } from "node:events";
import { createServer, request } from "node:https";
import { FaultyProxy } from "../../scripts/faults/proxy.ts";
import { mergeValues } from "../../src/lib/values.ts";
import { startFleet, until } from "./mod.ts";

/** A bolt that owns `ID-*`. Multicast is off, since this is not in a network of its own. */
export function boltSettings(id, more = {}) {
  const spanner = {
    mode: "spanner",
    spanner_id: "acme",
    bolt_id: id,
    patterns: [`${id}-*`],
    transport: { multicast: false },
    snapshot: { tier1_interval: "500ms", tier2_interval: "2s" },
  };
  return mergeValues({ spanner }, more);
}

/** Servers that are ready to be bolts, as fleets by id. All end together. */
export async function startBolts(settingsById) {
  const stack = new AsyncDisposableStack();
  const started = await Promise.allSettled(
    Object.entries(settingsById).map(async ([id, more]) => [
      id,
      stack.use(await startFleet({ settings: boltSettings(id, more) })),
    ]),
  );
  const failed = started.find(({ status }) => status === "rejected");
  if (failed) await stack.disposeAsync().then(() => Promise.reject(failed.reason));
  const bolts = Object.fromEntries(started.map(({ value }) => value));
  return { ...bolts, [Symbol.asyncDispose]: () => stack.disposeAsync() };
}

export async function admit(inviter, joiner) {
  const { from_addr, bundle } = await inviter.api.inviteBolt({});
  return joiner.api.joinSpanner({ from_addr, bundle });
}

/** Founds a spanner on the first, and waits until each has heard every other. */
export async function formSpanner(founder, ...others) {
  await founder.api.initSpanner();
  for (const other of others) await admit(founder, other);
  await untilAllHeard(founder, ...others);
}

export async function untilAllHeard(...fleets) {
  for (const { api } of fleets) {
    await until("every bolt is heard", async () => {
      const { bolts, totals } = await api.spannerStatus();
      return bolts.length === fleets.length && totals.stale_bolts === 0;
    });
  }
}

/** Which of these bolts list a host as their own. */
export async function ownersOf(hostname, bolts) {
  const owners = [];
  for (const [id, { api }] of Object.entries(bolts)) {
    if ((await api.listEnvoys()).envoys.some((own) => own.hostname === hostname)) owners.push(id);
  }
  return owners;
}

export const BEHIND_RELAY = { server: { hostname: "127.0.0.2" } };

/** Stands before a server that is `BEHIND_RELAY`. It can lose the requests of one path, or their answers. */
export async function startRelay(server) {
  const relay = { path: "", loses: "", lost: 0 };
  const tls = { cert: server.read("tls/cert"), key: server.read("tls/key") };
  const https = createServer(tls, (incoming, outgoing) => {
    const { method, url: path, headers } = incoming;
    const loses = (what) => {
      if (path !== relay.path || what !== relay.loses) return false;
      relay.lost++;
      return incoming.socket.destroy();
    };
    if (loses("request")) return;
    const to = { host: "127.0.0.1", port: server.apiPort, ca: server.read("tls/ca"), agent: false };
    incoming.pipe(
      request({ ...to, method, path, headers }, (answer) => {
        if (loses("answer")) answer.resume();
        else answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
      }).on("error", () => incoming.socket.destroy()),
    );
  });
  await once(https.listen(server.apiPort, "127.0.0.2"), "listening");
  const grpc = await FaultyProxy.between("127.0.0.2", "127.0.0.1", [server.grpcPort]);
  return Object.assign(relay, {
    async [Symbol.asyncDispose]() {
      https.close().closeAllConnections();
      await grpc[Symbol.asyncDispose]();
    },
  });
}

/** Makes an ops-puddle on the first, and has the others join it. The roster has the CA. */
export async function shareKey(first, ...others) {
  await first.api.initOpsPuddle({ friendly_name: "ops" });
  const { url: from_addr, token } = first.server.connection;
  for (const { api } of others) {
    await api.joinOpsPuddle({ from_addr, token, code: (await first.api.pairOpsPuddle()).code });
  }
}

/** Waits until each says that all serve the one head, and each knows of the same conflicts. */
export function untilInStep(...fleets) {
  return until("the bolts are in step", async () => {
    const all = await Promise.all(fleets.map(({ api }) => api.stacksStatus()));
    const tips = ({ head, conflicts }) => [head, ...conflicts].map((own) => own?.commit).sort();
    return all.every((own) =>
      own.head?.commit === all[0].head?.commit && String(tips(own)) === String(tips(all[0])) &&
      own.bolts.every(({ state }) => state === "current")
    );
  });
}
