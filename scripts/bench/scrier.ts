/** SSH through the tunnel, beside SSH straight to the same sshd. It needs root, for its own system. */
import { fileURLToPath } from "node:url";
import { createClient } from "../../src/client/client.ts";
import { sleep } from "../../src/lib/timers.ts";
import { type Fleet, freePort, run, Scratch, startFleet, succeeding, until } from "../fleet/mod.ts";
import type { Executables } from "../fleet/process.ts";
import { inScratchSystem } from "../fleet/scratch_system.ts";
import { addOsUser, makeSshKey, PLAIN_SSH, startSshd } from "../fleet/sshd.ts";
import { type Figures, timed } from "./benchmark.ts";
import { residentKib } from "./usage.ts";

const KEYSTROKES = 300;
const MEGABYTES = 200;
/** Memory is flat if its peak is the same for this many times as much. */
const TIMES = 5;
const ECHO = "stty raw -echo; printf '!'; cat";

export async function scrier(executables: Executables): Promise<Figures> {
  if (Deno.uid() !== 0) return { skipped: "it needs root" };
  using layers = new Scratch();
  const self = [Deno.execPath(), "run", "-A", "--cached-only", fileURLToPath(import.meta.url)];
  const command = inScratchSystem(layers.root, [...self, JSON.stringify(executables)]);
  return JSON.parse(await succeeding(run(command)));
}

if (import.meta.main) console.log(JSON.stringify(await measure(JSON.parse(Deno.args[0]!))));

async function measure(executables: Executables): Promise<Figures> {
  const port = freePort();
  const settings = { scrier: { enabled: true, allowed_ports: [port], recording_enabled: true } };
  await using fleet = await startFleet({ envoys: ["web-1"], settings, executables });
  const { scratch, server } = fleet;
  await using _sshd = await startSshd(scratch, port);
  const [home, key] = [await addOsUser("deploy"), scratch.path("key")];
  Deno.mkdirSync(`${home}/.ssh`);
  Deno.writeTextFileSync(`${home}/.ssh/authorized_keys`, `${await makeSshKey(key)}\n`);
  await fleet.api.setOsUser({ username: "local-admin", os_user: "deploy" });
  await until(
    "the envoy is connected",
    async () => (await fleet.api.listEnvoys()).envoys[0]?.connected,
  );

  const scrier = (
    verb: string,
  ): string[] => [...executables.muster, "scrier", verb, "web-1", `--port=${port}`];
  const common = [...PLAIN_SSH, "-i", key, "-oUser=deploy"];
  const ways = {
    direct: [...common, "-oHostName=127.0.0.1", `-oPort=${port}`],
    proxy: [...common, `-oProxyCommand=${scrier("proxy").join(" ")} --key ${key}`],
  };
  const figures = await keystrokes(server.folder, {
    direct: ["ssh", ...ways.direct, "-tt", "web-1", ECHO],
    proxy: ["ssh", ...ways.proxy, "-tt", "web-1", ECHO],
    recorded_terminal: [...scrier("ssh"), "--", ECHO],
  });

  const file = scratch.path("file");
  await succeeding(run(["sh", "-c", `head -c ${MEGABYTES}000000 /dev/urandom > "$0"`, file]));
  for (const [way, options] of Object.entries(ways)) {
    const copies = { up: [file, "web-1:file"], down: ["web-1:file", file] };
    for (const [direction, ends] of Object.entries(copies)) {
      const copy = timed(() =>
        succeeding(run(["scp", ...options, ...ends], { cwd: server.folder }))
      );
      const name = `scp_${direction}_${way}`;
      Object.assign(figures, await meanwhile(fleet, name, copy));
      figures[`${name}_mb_per_s`] = Math.round(MEGABYTES * 1000 / await copy);
    }
  }
  const more = `head -c ${TIMES * MEGABYTES}000000 /dev/urandom | ssh "$@" web-1 "cat >/dev/null"`;
  const stream = succeeding(run(["sh", "-c", more, "sh", ...ways.proxy], { cwd: server.folder }));
  return { ...figures, ...await meanwhile(fleet, `${TIMES * MEGABYTES}_mb_up_proxy`, stream) };
}

/** The ways take turns, key by key, so that all meet the same load. */
async function keystrokes(cwd: string, ways: Record<string, string[]>): Promise<Figures> {
  const shells = Object.entries(ways).map(([name, [program, ...args]]) => {
    const child = new Deno.Command(program!, { args, cwd, stdin: "piped", stdout: "piped" })
      .spawn();
    const timings: number[] = [];
    return {
      name,
      child,
      keys: child.stdin.getWriter(),
      screen: child.stdout.getReader(),
      timings,
    };
  });
  for (const { screen } of shells) await screen.read();
  for (let n = 0; n < KEYSTROKES; n++) {
    for (const { name, keys, screen, timings } of shells) {
      await sleep(5);
      timings.push(
        await timed(async () => {
          await keys.write(Uint8Array.of(97));
          if ((await screen.read()).done) throw new Error(`the ${name} shell ended`);
        }),
      );
    }
  }
  const figures: Figures = {};
  for (const { name, child, timings } of shells) {
    child.kill();
    await child.status;
    figures[`keystroke_${name}_p50_ms`] = percentile(timings, 50);
    figures[`keystroke_${name}_p95_ms`] = percentile(timings, 95);
  }
  return figures;
}

/** Peak memory during `work`, and how long a question takes on the envoy's held stream. */
async function meanwhile(fleet: Fleet, name: string, work: Promise<unknown>): Promise<Figures> {
  const api = createClient(fleet.server.connection);
  const timings: number[] = [];
  let [working, server, envoy, proxy] = [true, 0, 0, 0];
  work.finally(() => working = false).catch(() => {});
  for (; working; await sleep(200)) {
    timings.push(await timed(() => api.listSnapshots({ id: "web-1" })));
    server = Math.max(server, residentKib(fleet.server.process!.pid));
    envoy = Math.max(envoy, residentKib(fleet.envoy("web-1").process!.pid));
    proxy = Math.max(proxy, await proxyKib());
  }
  return {
    [`${name}_question_p50_ms`]: percentile(timings, 50),
    [`${name}_server_peak_mib`]: Math.round(server / 1024),
    [`${name}_envoy_peak_mib`]: Math.round(envoy / 1024),
    [`${name}_cli_peak_mib`]: Math.round(proxy / 1024),
  };
}

/** The resident memory of the `ProxyCommand`, or 0 while there is none. */
async function proxyKib(): Promise<number> {
  const { stdout } = await run(["ps", "-eo", "rss=,args="]);
  const own = stdout.split("\n").filter((line) => line.includes(" scrier proxy web-1 "));
  return Math.max(0, ...own.map((line) => parseInt(line)));
}

function percentile(timings: number[], percent: number): number {
  const sorted = timings.toSorted((a, b) => a - b);
  return Number(sorted[Math.floor(sorted.length * percent / 100)]!.toFixed(2));
}
