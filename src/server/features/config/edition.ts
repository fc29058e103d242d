import {
  inputsHash,
  type LookupsInput,
  type SecretsInput,
  totalRotations,
} from "../../../contract/policy_inputs.ts";
import { type DocumentBody, documentBody } from "../../../contract/signed_document.ts";
import type { Tree } from "../../../policy/tree/load.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Envoy } from "../envoys/mod.ts";
import type { SecretSupply } from "../secrets/mod.ts";
import { type ServedPolicy, ServedTree } from "./served_tree.ts";
import { TreeLookups } from "./tree_lookups.ts";

/** All that one envoy is sent. Every envoy with that policy shares it. */
export interface Parcel {
  policy: ServedPolicy;
  lookups?: DocumentBody;
  secrets?: DocumentBody;
  /** False while something that the policy needs cannot be had. */
  whole: boolean;
  /** Known even while the secrets are locked, so that a run still counts then. */
  inputsHash: string;
  rotations: number;
}

/** A tree, together with what its policies need from the fleet and from the secrets. */
export class Edition {
  readonly served: ServedTree;
  readonly lookups: TreeLookups;
  /** What its policies are signed with. It is set when the tree becomes a version. */
  serial = 0;
  readonly #parcels = new Map<ServedPolicy, Parcel>();
  #generation = 0;

  constructor(tree: Tree, db: Reader, private readonly supply: SecretSupply) {
    this.served = new ServedTree(tree);
    this.lookups = new TreeLookups(this.served, db);
  }

  parcelFor({ hostname }: Envoy): Parcel {
    // Both only ever rise, so their sum moves when either does.
    const generation = this.lookups.generation + this.supply.generation;
    if (generation !== this.#generation) this.#parcels.clear();
    this.#generation = generation;
    const policy = this.served.policyFor(hostname);
    let parcel = this.#parcels.get(policy);
    if (!parcel) this.#parcels.set(policy, parcel = this.#pack(policy));
    return parcel;
  }

  /** Drops the copies of secrets that were made for sending. */
  forgetParcels(): void {
    this.#parcels.clear();
  }

  #pack(policy: ServedPolicy): Parcel {
    const { body: { hash }, usedSecrets, watchedSecrets } = policy;
    const found = policy.lookups.length > 0 ? this.lookups.foundFor(policy) : null;
    const named = [...usedSecrets, ...watchedSecrets];
    const taken = named.length > 0 ? this.supply.take(usedSecrets, watchedSecrets) : null;
    const rotations = named.length > 0 ? this.supply.rotationsOf(named) : undefined;
    const lookups = found
      ? documentBody({ policy: hash, found } satisfies LookupsInput)
      : undefined;
    return {
      policy,
      lookups,
      secrets: taken ? documentBody({ policy: hash, ...taken } satisfies SecretsInput) : undefined,
      whole: found !== undefined && taken !== undefined,
      inputsHash: inputsHash(lookups?.hash, rotations),
      rotations: totalRotations(rotations),
    };
  }
}

/** Whether an envoy's last run was of just this parcel. */
export function hasRun({ lastRun }: Envoy, { policy, inputsHash }: Parcel): boolean {
  return lastRun?.policyHash === policy.body.hash && (lastRun.inputsHash ?? "") === inputsHash;
}
