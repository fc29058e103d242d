/** A fleet of simulated envoys in this process. */
import type { Connection } from "../../src/client/transport.ts";
import { requestIdentity } from "../../src/envoy/link/registration.ts";
import type { Identity } from "../../src/envoy/state/folder.ts";
import { generateSigningKey } from "../../src/lib/signing.ts";
import { sleep } from "../../src/lib/timers.ts";
import { SimulatedEnvoy } from "./envoy.ts";
import { Latencies } from "./latencies.ts";

const ENROLLING_AT_ONCE = 8;
/** New connections a second. A real fleet does not start in one instant either. */
const RAMP = 400;

/** Enrols hosts called `PREFIX-N`. The connection's token must be good for all of them. */
export async function enrolMany(
  connection: Connection,
  { size, prefix = "sim" }: { size: number; prefix?: string },
): Promise<Identity[]> {
  const identities: Identity[] = [];
  let next = 0;
  const enrol = async (): Promise<void> => {
    for (let at; (at = next++) < size;) {
      const applicant = { hostname: `${prefix}-${at + 1}`, key: generateSigningKey() };
      identities[at] = await requestIdentity(connection, applicant);
    }
  };
  await Promise.all(Array.from({ length: ENROLLING_AT_ONCE }, enrol));
  return identities;
}

/** Starts `each` on some items, at the pace at which a fleet comes up. */
export async function rampUp<T>(items: readonly T[], each: (item: T) => void): Promise<void> {
  for (const [at, item] of items.entries()) {
    each(item);
    if (at % 10 === 9) await sleep(10_000 / RAMP);
  }
}

export class SimulatedFleet implements AsyncDisposable {
  readonly envoys: SimulatedEnvoy[];
  /** Of check-ins, from their signing to their answer. */
  readonly latencies: Latencies = new Latencies();
  /** Streams that ended, or could not be opened. */
  losses = 0;
  readonly #running: { stop: AbortController; done: Promise<unknown> }[] = [];

  constructor(identities: readonly Identity[]) {
    this.envoys = identities.map((own) => new SimulatedEnvoy(own, (ms) => this.latencies.add(ms)));
    for (const { link } of this.envoys) link.on("lost", () => this.losses++);
  }

  /** How many have had a check-in answered on their present stream. */
  get connected(): number {
    return this.envoys.filter(({ answered }) => answered).length;
  }

  start(): Promise<void> {
    return rampUp(this.envoys, ({ link }) => {
      // A signal of its own, since adding a listener to one takes time for each that it has.
      const stop = new AbortController();
      this.#running.push({ stop, done: link.run(stop.signal).catch(() => {}) });
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const { stop } of this.#running) stop.abort();
    await Promise.all(this.#running.map(({ done }) => done));
  }
}
