/** Each fault is done, lasts while `lasting` is awaited, and is then mended. */
import { MIB } from "../../src/lib/bytes.ts";
import { HOUR } from "../../src/lib/duration.ts";
import { type Disk, REAL_HOSTS, type Stage } from "./stage.ts";

export interface Chance {
  /** From 0 up to 1. */
  random(): number;
  lasting(): Promise<void>;
}

type Fault = (stage: Stage, chance: Chance) => Promise<void>;

export const FAULTS: Record<string, Fault> = {
  async kill_server({ fleet: { server } }, { lasting }): Promise<void> {
    await server.stop("SIGKILL");
    await lasting();
    await server.start();
  },
  async kill_envoy({ fleet }, { random, lasting }): Promise<void> {
    const envoy = fleet.envoy(REAL_HOSTS[Math.floor(random() * REAL_HOSTS.length)]!);
    await envoy.stop("SIGKILL");
    await lasting();
    envoy.start();
  },
  cut_links({ proxy }, { lasting }): Promise<void> {
    proxy.cut();
    return lasting();
  },
  async stall_links({ proxy }, { lasting }): Promise<void> {
    proxy.stalled = true;
    // Long enough, at times, for the keepalives to give up.
    await lasting();
    await lasting();
    proxy.stalled = false;
  },
  fill_server_disk: (stage, chance) => fill("server", stage, chance),
  fill_envoy_disks: (stage, chance) => fill("envoys", stage, chance),
  async skew_clocks({ simulated }, { random, lasting }): Promise<void> {
    const some = simulated.envoys.filter((_, at) => random() < 0.1 || at === 0);
    for (const envoy of some) envoy.skewMs = (random() < 0.5 ? -1 : 1) * HOUR;
    await lasting();
    for (const envoy of some) envoy.skewMs = 0;
  },
};

async function fill(disk: Disk, { fleet }: Stage, { lasting }: Chance): Promise<void> {
  const path = fleet.scratch.path(disk, "ballast");
  {
    using ballast = await Deno.create(path);
    for (const size of [MIB, 512]) {
      const bytes = new Uint8Array(size);
      while (await ballast.write(bytes).catch(() => 0));
    }
  }
  await lasting();
  await Deno.remove(path);
}
