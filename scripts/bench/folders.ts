/** Longdrawer and lockbox between two real envoys: `bench folders [--files N] [--idle SECONDS]`. */
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { MIB } from "../../src/lib/bytes.ts";
import { remark } from "../../src/lib/terminal.ts";
import { sleep } from "../../src/lib/timers.ts";
import { type Fleet, run, startFleet, succeeding, until } from "../fleet/mod.ts";
import type { Executables } from "../fleet/process.ts";
import { type Figures, spread, timed } from "./benchmark.ts";
import { numberOptions } from "./crowd.ts";
import { cpuMicroseconds, residentKib } from "./usage.ts";

const HOSTS = ["a", "b"] as const;
const [SAVES, PER_FOLDER, SMALL_FILES, LARGE_MIB] = [20, 100, 1000, 32];
const PATIENCE = { limitMs: 3_600_000, everyMs: 5 };

/** The idle time's default takes in exactly one full scan. */
export async function folders(executables: Executables, args: string[]): Promise<Figures> {
  const { files, idle } = numberOptions(args, { files: 50_000, idle: 300 });
  const on = { enabled: true };
  const settings = { swarm: { ...on, puddle: on, longdrawer: on, lockbox: on } };
  await using fleet = await startFleet({ executables, envoys: [...HOSTS], settings });
  const at = (host: string, path: string): string => fleet.hostPath(host, path);
  const user = await sharePuddle(fleet);
  const arrival = (path: string, content: Uint8Array): Promise<number> =>
    timed(async () => {
      fs.writeFileSync(at("a", path), content);
      await until("it arrives", () => fs.statSync(at("b", path)).size === content.length, PATIENCE);
    });
  const saves = async (folder: string): Promise<number[]> => {
    const timings = [];
    for (let save = 1; save <= SAVES; save++, await sleep(300)) {
      timings.push(await arrival(`${folder}/saved`, randomBytes(4096 + save)));
    }
    return timings;
  };
  const rate = async (folder: string): Promise<number> =>
    Number(
      (LARGE_MIB * 1000 / await arrival(`${folder}/large`, randomBytes(LARGE_MIB * MIB))).toFixed(
        1,
      ),
    );

  remark("lockbox");
  for (const host of HOSTS) await user(host, "lockbox", "unlock", "--passphrase-stdin");
  await arrival("lockbox/first", randomBytes(1));
  const lockbox = {
    ...spread("lockbox_save", await saves("lockbox")),
    lockbox_mib_per_s: await rate("lockbox"),
  };
  for (const host of HOSTS) await user(host, "puddle", "lock");

  remark("longdrawer");
  const longdrawerRate = await rate("longdrawer");
  /** Writes small files on some hosts, and waits until both agree on them. */
  const fill = async (name: string, count: number, hosts: readonly string[]): Promise<void> => {
    const level = async (least: number): Promise<number | undefined> => {
      const [{ in_sync, envoys } = { in_sync: false, envoys: [] }] =
        (await fleet.api.longdrawerFleet()).meshes;
      const resting = envoys.every((own) => own.file_count >= least && own.state === "idle");
      return in_sync && resting ? envoys[0]!.file_count : undefined;
    };
    const slowly = { ...PATIENCE, everyMs: 500 };
    const before = await until("they are level", () => level(1), slowly);
    for (const host of hosts) {
      for (let file = 0; file < count; file++) {
        const folder = at(host, `${name}/${Math.floor(file / PER_FOLDER)}`);
        if (file % PER_FOLDER === 0) fs.mkdirSync(folder, { recursive: true });
        fs.writeFileSync(`${folder}/${file}.txt`, `${name} ${file}\n`);
        fs.utimesSync(`${folder}/${file}.txt`, 1, 1);
      }
    }
    for (const host of hosts) fs.renameSync(at(host, name), at(host, `longdrawer/${name}`));
    await until("they are level again", () => level(before + count), slowly);
  };
  const smallMs = await timed(() => fill("sent", SMALL_FILES, ["a"]));
  remark(`indexing ${files} files`);
  await fill("both", files, HOSTS);
  const keepers = HOSTS.map((host) => fleet.envoy(host).swarmPid("sync-keeper")!);
  // The content is level before the two have finished comparing their versions of it.
  await until("the keepers have come to rest", async () => {
    const spent = (): number => keepers.reduce((sum, pid) => sum + cpuMicroseconds(pid), 0);
    const first = spent();
    await sleep(15_000);
    return spent() - first < 500_000;
  }, PATIENCE);

  remark(`idling for ${idle}s`);
  const before = keepers.map(cpuMicroseconds);
  await sleep(idle * 1000);
  const used = Math.max(...keepers.map((pid, host) => cpuMicroseconds(pid) - before[host]!));
  remark(`a keeper used ${used / 1000} ms of it`);
  const keeperMib = Math.round(Math.max(...keepers.map(residentKib)) / 1024);

  const timings = await saves("longdrawer");
  const [from, to] = HOSTS.map((host) => at(host, "longdrawer/"));
  const rsyncMs = await timed(() =>
    succeeding(run(["rsync", "-an", "--exclude=.muster", from!, to!]))
  );
  await Promise.all(HOSTS.map((host) => fleet.envoy(host).stop()));
  return {
    files,
    ...spread("save", timings),
    baseline_rsync_pass_ms: Math.round(rsyncMs),
    idle_percent_of_core: Number((used / (idle * 10_000)).toFixed(2)),
    keeper_mib: keeperMib,
    small_files_per_s: Math.round(SMALL_FILES * 1000 / smallMs),
    longdrawer_mib_per_s: longdrawerRate,
    ...lockbox,
  };
}

/** Gives a way to run `muster-envoy` as someone who has one puddle on both hosts. */
async function sharePuddle(
  fleet: Fleet,
): Promise<(host: string, ...args: string[]) => Promise<string>> {
  const user = (host: string, ...args: string[]): Promise<string> => {
    fs.mkdirSync(fleet.hostPath(host), { recursive: true });
    const launch = { env: { HOME: fleet.hostPath(host) }, stdin: "a passphrase" };
    return succeeding(fleet.envoy(host).cli(args, launch));
  };
  await until("both listen", async () => (await fleet.api.swarmStatus()).listening === 2);
  await user("a", "puddle", "init", "--passphrase-stdin");
  const code = (await user("a", "puddle", "pair")).trim();
  await user("b", "puddle", "join", "--from", "a", `--code=${code}`, "--passphrase-stdin");
  return user;
}
