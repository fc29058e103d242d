import { type Subsystem, SUBSYSTEMS } from "../../../contract/swarm.ts";
import { MusterError } from "../../../lib/errors.ts";
import { gate, isAjar } from "../../../swarm/gates.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Envoy } from "../envoys/mod.ts";

/** Which subsystems each host may take part in. */
export class Gates {
  /** Those that are on for any name. */
  readonly ajar: Subsystem[];
  readonly #judge: (hostname: string) => Subsystem[];
  readonly #known = new WeakMap<Envoy, Subsystem[]>();

  constructor(settings: Settings["swarm"]) {
    this.ajar = SUBSYSTEMS.filter((own) =>
      isAjar(settings.enabled) && isAjar(settings[own].enabled)
    );
    const outer = gate(settings.enabled);
    const inner = new Map(this.ajar.map((own) => [own, gate(settings[own].enabled)]));
    this.#judge = (hostname) =>
      outer(hostname) ? this.ajar.filter((own) => inner.get(own)!(hostname)) : [];
  }

  openFor(envoy: Envoy): Subsystem[] {
    if (envoy.revokedAt !== null) return [];
    if (!this.#known.has(envoy)) this.#known.set(envoy, this.#judge(envoy.hostname));
    return this.#known.get(envoy)!;
  }

  admits(envoy: Envoy, subsystem: Subsystem): boolean {
    return this.openFor(envoy).includes(subsystem);
  }
}

/** `where` completes "filecast is off". */
export function shut(subsystem: Subsystem, where = ""): MusterError {
  return new MusterError("forbidden", `${subsystem} is off ${where}`.trim(), {
    hint: `It takes both swarm.enabled and swarm.${subsystem}.enabled.`,
  });
}
