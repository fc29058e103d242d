import type { Traits } from "../../contract/traits.ts";
import { sha256 } from "../../lib/digest.ts";
import { describeError } from "../../lib/errors.ts";
import { COLLECTORS } from "./basic.ts";

export interface CollectedTraits {
  traits: Traits;
  hash: string;
}

/** Describes this host. A collector that fails costs only its own group. */
export function collectTraits(): CollectedTraits {
  const traits: Traits = {};
  for (const [group, collect] of Object.entries(COLLECTORS)) {
    try {
      traits[group] = collect();
    } catch (error) {
      traits[group] = { error: describeError(error) };
    }
  }
  return { traits, hash: sha256(JSON.stringify(traits)) };
}
