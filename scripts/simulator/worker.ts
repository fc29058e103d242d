/** A simulated fleet in a process of its own, so that its load does not delay whoever measures. */
import process from "node:process";
import { createInterface } from "node:readline";
import type { Identity } from "../../src/envoy/state/folder.ts";
import type { LatencySummary } from "./latencies.ts";
import { SimulatedFleet } from "./mod.ts";

export interface Census {
  connected: number;
  losses: number;
  /** How many hold a policy that they took up after the time that was asked about. */
  renewed: number;
  /** When the last of those did. */
  renewedBy: number;
}

let fleet: SimulatedFleet;

export const orders = {
  start(identities: Identity[]): Promise<void> {
    return (fleet = new SimulatedFleet(identities)).start();
  },
  census(since: number): Census {
    const times = fleet.envoys.map(({ policy }) => policy?.takenAt ?? 0).filter((at) =>
      at >= since
    );
    const renewedBy = times.reduce((last, at) => Math.max(last, at), 0);
    return { connected: fleet.connected, losses: fleet.losses, renewed: times.length, renewedBy };
  },
  latencies: (): LatencySummary => fleet.latencies.take(),
};

const lines = createInterface(process.stdin);
for await (const line of lines) {
  const { order, argument } = JSON.parse(line) as { order: keyof typeof orders; argument: never };
  console.log(JSON.stringify({ answer: await orders[order](argument) }));
}
Deno.exit();
