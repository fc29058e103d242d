/** The lookups and secrets that go with a policy. */
import { Buffer } from "node:buffer";
import {
  type FoundHosts,
  inputsHash,
  LOOKUPS_DOCUMENT,
  lookupsInput,
  SECRETS_DOCUMENT,
  type SecretsInput,
  secretsInput,
} from "../contract/policy_inputs.ts";
import {
  fromStored,
  openDocument,
  type SignedDocument,
  storedDocument,
  toStored,
} from "../contract/signed_document.ts";
import { seal, unseal } from "../lib/sealing.ts";
import { type Policy, watchedSecrets } from "../policy/policy.ts";
import type { Credentials } from "./state/credentials.ts";
import type { StateFolder } from "./state/folder.ts";

export const INPUT_KINDS = [LOOKUPS_DOCUMENT, SECRETS_DOCUMENT];
const CONTEXT = "muster.inputs.1";

/** Whom a document must be for, and whose keys may have signed it. */
export type Believer = Pick<Credentials, "identity" | "trust">;

export interface Inputs extends Omit<SecretsInput, "policy"> {
  /** Empty when the policy has none. */
  hash: string;
  lookupsHash: string;
  lookups: FoundHosts;
  /** By kind. */
  documents: ReadonlyMap<string, SignedDocument>;
}

/** Verifies and reads the inputs of a policy. Throws if one is missing, or is another policy's. */
export function openInputs(
  { policy, hash: policyHash }: { policy: Policy; hash: string },
  offered: ReadonlyMap<string, SignedDocument>,
  { identity, trust }: Believer,
): Inputs {
  const documents = new Map<string, SignedDocument>();
  const open = <T extends { policy: string }>(
    kind: string,
    schema: { parse(content: unknown): T },
  ): T & { hash: string } => {
    const document = offered.get(kind);
    const expected = { kind, envoyId: identity.envoyId, leastSerial: 0, keys: trust.policy_keys };
    const opened = document && openDocument(document, expected);
    const content = opened && schema.parse(opened.content);
    if (!opened || content?.policy !== policyHash) throw new Error(`its ${kind} did not come`);
    documents.set(kind, document);
    return { ...content, hash: opened.hash };
  };
  const lookups = policy.configcrates.some((own) => own.lookups)
    ? open(LOOKUPS_DOCUMENT, lookupsInput)
    : undefined;
  const secrets = policy.secrets || watchedSecrets(policy).length > 0
    ? open(SECRETS_DOCUMENT, secretsInput)
    : undefined;
  return {
    hash: inputsHash(lookups?.hash, secrets?.rotations),
    lookupsHash: lookups?.hash ?? "",
    lookups: lookups?.found ?? {},
    values: secrets?.values ?? {},
    rotations: secrets?.rotations ?? {},
    documents,
  };
}

/** For the cache. `undefined` when there is nothing to keep. */
export function sealInputs({ documents }: Inputs, state: StateFolder): string | undefined {
  if (documents.size === 0) return undefined;
  const json = JSON.stringify([...documents.values()].map(toStored));
  return seal(state.sealingKey(), json, CONTEXT).toString("base64");
}

export function unsealInputs(
  sealed: string | undefined,
  state: StateFolder,
): Map<string, SignedDocument> {
  const json = sealed && unseal(state.sealingKey(), Buffer.from(sealed, "base64"), CONTEXT);
  const stored = json ? storedDocument.array().parse(JSON.parse(json.toString())) : [];
  return new Map(stored.map((document) => [document.kind, fromStored(document)]));
}
