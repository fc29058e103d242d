/** One file to ten envoys, beside ten downloads: `bench swarm [--mib N] [--cap MIB_PER_SECOND]`. */
import { randomBytes } from "node:crypto";
import { MIB } from "../../src/lib/bytes.ts";
import { sha256, sha256Of, sha256OfFile } from "../../src/lib/digest.ts";
import { remark } from "../../src/lib/terminal.ts";
import { type Fleet, startFleet, succeeding, until } from "../fleet/mod.ts";
import type { Executables } from "../fleet/process.ts";
import { type Figures, timed } from "./benchmark.ts";
import { metric, numberOptions, PATIENCE } from "./crowd.ts";
import { residentKib } from "./usage.ts";

const HOSTS = Array.from({ length: 10 }, (_, at) => `web-${at + 1}`);

export async function swarm(executables: Executables, args: string[]): Promise<Figures> {
  const { mib, cap } = numberOptions(args, { mib: 256, cap: 24 });
  const on = { enabled: true };
  const settings = {
    swarm: { ...on, filecast: on, puddle: on, curator: on, bandwidth_limit: cap * MIB },
  };
  await using fleet = await startFleet({ executables, envoys: HOSTS, settings });
  const { api, server } = fleet;
  await until(
    "all listen",
    async () => (await api.swarmStatus()).listening === HOSTS.length,
    PATIENCE,
  );
  const content = randomBytes(mib * MIB);
  const [path, digest] = [fleet.scratch.path("payload"), sha256(content)];
  Deno.writeFileSync(path, content);

  remark("distributing");
  using memory = watchGrowth({
    server: [server.process!.pid],
    envoy: HOSTS.map((name) => fleet.envoy(name).process!.pid),
    node: HOSTS.map((name) => fleet.envoy(name).swarmPid()!),
  });
  const dest = fleet.hostPath("{{ hostname }}", "payload");
  const command = ["swarm", "filecast", "distribute", path, "--target", "*", "--dest", dest];
  const swarmMs = await timed(() => succeeding(server.cli(command)));
  const growth = memory.figures();
  const sent = await metric(fleet, "svc_swarm_origin_bytes_total");
  for (const name of HOSTS) {
    if (await sha256OfFile(fleet.hostPath(name, "payload")) !== digest) {
      throw new Error(`${name} has another file`);
    }
  }

  remark("downloading ten times");
  await offerDirectly(fleet, { path, digest });
  const directMs = await timed(() =>
    Promise.all(HOSTS.map(async () => {
      const { body } = await api.artifactBlob({ sha256: digest });
      if (await sha256Of(body!) !== digest) throw new Error("a download has another digest");
    }))
  );
  return {
    envoys: HOSTS.length,
    mib,
    cap_mib_per_second: cap,
    swarm_s: Number((swarmMs / 1000).toFixed(1)),
    baseline_direct_s: Number((directMs / 1000).toFixed(1)),
    copies_sent_by_server: Number((sent / content.length).toFixed(2)),
    ...growth,
  };
}

/** Puts the file where the server hands it out itself, under the same cap. */
async function offerDirectly(
  fleet: Fleet,
  { path, digest }: { path: string; digest: string },
): Promise<void> {
  const launch = { env: { HOME: fleet.scratch.root }, stdin: "a passphrase" };
  const user = (...args: string[]): Promise<string> =>
    succeeding(fleet.envoy(HOSTS[0]!).cli(args, launch));
  await user("puddle", "init", "--passphrase-stdin");
  await user("curator", "push", "payload:1", path);
  await user("puddle", "lock");
  await (await fleet.api.artifactBlob({ sha256: digest })).body!.cancel();
}

/** The most that any process of each kind has grown by. */
function watchGrowth(kinds: Record<string, number[]>): Disposable & { figures(): Figures } {
  const watched = Object.entries(kinds).flatMap(([kind, pids]) =>
    pids.map((pid) => ({ kind, pid, first: residentKib(pid), most: 0 }))
  );
  const timer = setInterval(() => {
    for (const own of watched) own.most = Math.max(own.most, residentKib(own.pid) - own.first);
  }, 100);
  const mostOf = (kind: string): number =>
    Math.max(...watched.filter((own) => own.kind === kind).map(({ most }) => most));
  return {
    figures: () =>
      Object.fromEntries(
        Object.keys(kinds).map((
          kind,
        ) => [`${kind}_growth_mb`, Math.round(mostOf(kind) * 1024 / 1e6)]),
      ),
    [Symbol.dispose]: () => clearInterval(timer),
  };
}
