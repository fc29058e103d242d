import { Buffer } from "node:buffer";
import { createHmac, timingSafeEqual } from "node:crypto";
import type { Subsystem } from "../../../contract/swarm.ts";
import { newKey } from "../../../lib/sealing.ts";
import { admit, type Authenticate } from "../../platform/http/access.ts";
import type { Admits, Arrival } from "../../platform/http/handler.ts";
import type { Envoy, Registry } from "../envoys/mod.ts";
import { type Gates, shut } from "./gates.ts";

interface Deps {
  envoys: Registry;
  gates: Gates;
  authenticate: Authenticate;
  publicReads: boolean;
}

/** How the API knows a node, which does not have its envoy's key. They last until a restart. */
export class Tickets {
  readonly #key = newKey();

  constructor(private readonly deps: Deps) {}

  issue(envoyId: string): string {
    return `swt_${envoyId}.${this.#seal(envoyId).toString("hex")}`;
  }

  readonly admits: Admits = (arrival) => this.#holder(arrival) !== undefined;

  /** The envoy behind a request that `admits` has let in. Throws if a subsystem is off for it. */
  envoyOf(arrival: Arrival, subsystem?: Subsystem): Envoy {
    const envoy = this.#holder(arrival)!;
    if (!subsystem || this.deps.gates.admits(envoy, subsystem)) return envoy;
    throw shut(subsystem, `on ${envoy.hostname}`);
  }

  /** Applies `swarm.public_reads` to a request on a public route. */
  requireReader(arrival: Arrival): void {
    const { publicReads, authenticate } = this.deps;
    if (publicReads || this.#holder(arrival)) return;
    admit({ route: { access: "fleet.read" } }, arrival, authenticate);
  }

  #holder({ bearer = "" }: Arrival): Envoy | undefined {
    const [, id, seal] = /^swt_([\w-]+)\.([0-9a-f]{64})$/.exec(bearer) ?? [];
    if (!id || !timingSafeEqual(Buffer.from(seal!, "hex"), this.#seal(id))) return undefined;
    const envoy = this.deps.envoys.require(id);
    return this.deps.gates.openFor(envoy).length > 0 ? envoy : undefined;
  }

  #seal(envoyId: string): Buffer {
    return createHmac("sha256", this.#key).update(envoyId).digest();
  }
}
