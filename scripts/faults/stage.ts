/** The fleet that faults are done to. It needs a mount namespace of its own, for its small disks. */
import { type Fleet, run, Scratch, startFleet, succeeding } from "../fleet/mod.ts";
import { enrolMany, SimulatedFleet } from "../simulator/mod.ts";
import { FaultyProxy } from "./proxy.ts";

export const REAL_HOSTS = ["real-1", "real-2", "real-3"];
/** The server listens on one loopback address, and envoys dial the proxy on another. */
const [DIRECT, PROXIED] = ["127.0.0.1", "127.0.0.2"];
const DISKS = { server: "256m", envoys: "32m" };
export type Disk = keyof typeof DISKS;

export interface Stage {
  fleet: Fleet;
  simulated: SimulatedFleet;
  proxy: FaultyProxy;
}

export async function setStage(stack: AsyncDisposableStack, envoys: number): Promise<Stage> {
  const scratch = stack.use(new Scratch());
  // The fleet would remove its folder before the disks in it were unmounted.
  const inner = Object.assign(Object.create(scratch), { [Symbol.dispose]: () => {} });
  for (const [name, size] of Object.entries(DISKS)) {
    const folder = scratch.write({}, name);
    await succeeding(run(["mount", "-t", "tmpfs", "-o", `size=${size}`, "muster-faults", folder]));
    stack.defer(async () => void await run(["umount", "--lazy", folder]));
  }
  const settings = {
    server: { hostname: PROXIED },
    tuning: { keepalive_time: "2s", keepalive_timeout: "3s", last_seen_flush: "1s" },
  };
  const fleet = stack.use(await startFleet({ scratch: inner, settings }));
  const { apiPort, grpcPort, connection } = fleet.server;
  const proxy = stack.use(await FaultyProxy.between(PROXIED, DIRECT, [apiPort, grpcPort]));

  const url = `https://${PROXIED}:${apiPort}`;
  const { token } = await fleet.api.createEnrollToken({
    pattern: "*",
    uses: envoys + REAL_HOSTS.length,
  });
  for (const envoy of REAL_HOSTS.map((hostname) => fleet.newEnvoy(hostname))) {
    await succeeding(envoy.enroll(fleet.server, "--server", url, "--token", token));
    envoy.start();
  }
  const identities = await enrolMany({ ...connection, url, token }, { size: envoys });
  const simulated = stack.use(new SimulatedFleet(identities));
  await simulated.start();
  await fleet.untilCurrent();
  return { fleet, simulated, proxy };
}
