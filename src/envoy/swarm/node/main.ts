/** The process that talks to peers. It has neither root, nor the envoy's key, nor its secrets. */
import { once } from "node:events";
import { createServer } from "node:net";
import process from "node:process";
import { createInterface } from "node:readline";
import { MOST_REPORTED, type NodeState } from "../../../contract/swarm.ts";
import { HOUR, SECOND } from "../../../lib/duration.ts";
import { MusterError, unlessMissing } from "../../../lib/errors.ts";
import { createLog, type Log } from "../../../lib/log.ts";
import { Bell, sleep } from "../../../lib/timers.ts";
import { type Asker, Service } from "../../../swarm/rpc.ts";
import { type Caller, caller, forEnvoy, type Start, start } from "../verbs.ts";
import { Content } from "./content.ts";
import { Curator } from "./curator.ts";
import { Casts } from "./filecast.ts";
import { Folders } from "./folders.ts";
import { Gitback } from "./gitback/mod.ts";
import type { Parts } from "./parts.ts";
import { advertisedHost, Peers } from "./peers.ts";
import { Poolq } from "./poolq.ts";
import { Puddles } from "./puddle.ts";
import { isAway, ServerLine } from "./server_line.ts";

/** Between reports, and between tries to reach the server. */
const REPORT_MS = SECOND / 4;
const RETRY_MS = 3 * SECOND;
const FOREVER = new AbortController().signal;

/** Runs until its input ends, which it does when the envoy has gone, however that went. */
export async function runNode(): Promise<void> {
  const input = createInterface({ input: process.stdin });
  input.on("close", () => Deno.exit(0));
  const given = start.parse(JSON.parse((await once(input, "line"))[0]));
  // Ctrl-C reaches the whole group, and it is for the envoy to say when we end.
  Deno.addSignalListener("SIGINT", () => {});

  // The socket lies in the envoy's folder, and our own lies within that. Only root can get to either.
  const door = createServer({ pauseOnConnect: true });
  unlessMissing(() => Deno.removeSync(given.socket));
  await once(door.listen(given.socket), "listening");
  Deno.chdir(given.folder);
  if (given.ids) {
    process.setgid!(given.ids.gid);
    process.setuid!(given.ids.uid);
  }
  const local = await serve(given, createLog({ level: given.logLevel }));
  door.on("error", () => {}).on("connection", (socket) => local.serve(socket.resume(), caller));
  console.log("ready");
  await once(input, "close");
}

async function serve(given: Start, log: Log): Promise<Service<Caller>> {
  const { envoyId, hostname, tls, listen } = given;
  let { briefing } = given;
  let revision = 1;
  const [news, errands, chores] = [new Bell(), new Bell(), new Bell()];
  const parts: Parts = {
    envoyId,
    hostname,
    folder: ".",
    orders: () => briefing.orders,
    server: new ServerLine(() => briefing),
    peers: new Peers(envoyId, tls),
    local: new Service(),
    remote: new Service(),
    changed(): void {
      revision++;
      news.ring();
    },
    log,
  };
  const { local, remote, peers, server } = parts;
  const content = new Content(parts);
  const casts = new Casts(parts, content);
  const puddles = new Puddles(parts);
  const curator = new Curator(parts, content, puddles);
  const poolq = new Poolq(parts, puddles);
  const gitback = new Gitback(parts, puddles, content.throttle);
  const folders = new Folders(parts, puddles, content.throttle);
  const port = await peers.listen(listen, remote);

  const heed = (): void => {
    puddles.keepOnly(briefing.puddleUsers);
    curator.shelf.ordersChanged();
    casts.tend();
    gitback.ordersChanged();
    errands.ring();
    parts.changed();
  };
  const state = (): NodeState => ({
    listening: { host: advertisedHost(listen), port },
    storeBytes: content.store.bytes,
    deliveries: casts.deliveries(),
    puddles: puddles.presences(),
    artifacts: curator.held().slice(0, MOST_REPORTED),
    projects: gitback.held().slice(0, MOST_REPORTED),
    folders: folders.reported(),
  });
  const envoyOnly =
    <Asked, Answer>(respond: (asked: Asked, asker: Asker<Caller>) => Answer) =>
    (asked: Asked, asker: Asker<Caller>): Answer => {
      if (!asker.isEnvoy) throw new MusterError("forbidden", "only the envoy may ask that");
      return respond(asked, asker);
    };
  local.on(
    forEnvoy.brief,
    envoyOnly((next) => {
      if (next.orders.poolq.retentionMs !== parts.orders().poolq.retentionMs) chores.ring();
      briefing = next;
      heed();
      return {};
    }),
  );
  local.on(
    forEnvoy.watch,
    envoyOnly(async ({ after }, { closed }) => {
      if (after > 0) await sleep(REPORT_MS);
      while (revision <= after && !closed.aborted) await news.wait(Infinity, closed);
      return { revision, state: state(), homes: puddles.homes() };
    }),
  );
  local.on(
    forEnvoy.read,
    envoyOnly(async ({ id, index }) => ({ bytes: await content.store.read(id, index) })),
  );
  local.on(forEnvoy.files, envoyOnly((wanted) => folders.files(wanted)));
  local.on(
    forEnvoy.discard,
    envoyOnly(async ({ id }) => {
      await content.evict(id);
      casts.tend();
      return {};
    }),
  );

  const repeatedly = async (
    what: string,
    wait: () => Promise<void>,
    job: () => Promise<void>,
  ): Promise<never> => {
    for (;; await wait()) {
      await job().catch((error) => isAway(error) || log.warn(`could not ${what}`, { error }));
    }
  };
  let heard: string | undefined;
  void repeatedly("catch up with the server", () => errands.wait(RETRY_MS, FOREVER), async () => {
    const { peersVersion } = briefing.orders;
    if (peersVersion !== heard && peersVersion !== peers.version) {
      await peers.refresh(server);
      gitback.peersChanged();
    }
    heard = peersVersion;
    await poolq.shareAll();
    await curator.settlePushes();
  });
  void repeatedly(
    "tidy up",
    () => chores.wait(Math.min(HOUR, parts.orders().poolq.retentionMs), FOREVER),
    async () => {
      poolq.prune();
      await curator.refreshPushed();
      content.collect();
    },
  );
  heed();
  return local;
}
