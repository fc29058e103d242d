import { type DocumentBody, documentBody } from "../../../contract/signed_document.ts";
import { assignmentOf } from "../../../policy/assignment.ts";
import { type Lookup, watchedSecrets } from "../../../policy/policy.ts";
import { blockMatcher, resolvePolicy } from "../../../policy/resolve.ts";
import { SecretUses } from "../../../policy/secret_uses.ts";
import type { MatchBlock } from "../../../policy/tree/hosts.ts";
import type { Tree } from "../../../policy/tree/load.ts";

/** A policy, ready to sign. Every host that is given the same shares it. */
export interface ServedPolicy {
  body: DocumentBody;
  matched: boolean;
  configcrates: string[];
  environment: string | undefined;
  /** The digests of the files that it names. */
  content: ReadonlySet<string>;
  /** By configcrate, of those that have any. */
  lookups: [configcrate: string, lookups: Record<string, Lookup>][];
  usedSecrets: string[];
  watchedSecrets: string[];
}

/** A tree's policies. Each is resolved once, and then found by one lookup for each check-in. */
export class ServedTree {
  readonly blockOf: (hostname: string) => MatchBlock | undefined;
  readonly #byBlock = new Map<MatchBlock | undefined, ServedPolicy>();
  readonly #byAssignment = new Map<string, ServedPolicy>();
  readonly #secretUses = new SecretUses();
  readonly #byHostname = new Map<string, ServedPolicy>();

  constructor(readonly tree: Tree) {
    this.blockOf = blockMatcher(tree.blocks);
  }

  policyFor(hostname: string): ServedPolicy {
    let served = this.#byHostname.get(hostname);
    if (!served) this.#byHostname.set(hostname, served = this.#ofBlock(this.blockOf(hostname)));
    return served;
  }

  #ofBlock(block: MatchBlock | undefined): ServedPolicy {
    let served = this.#byBlock.get(block);
    if (served) return served;
    const given = block && assignmentOf(this.tree, block);
    const key = given
      ? JSON.stringify([
        [...given.configcrates.keys()],
        [...given.usercrates.keys()],
        given.vars,
        block.environment,
      ])
      : "";
    served = this.#byAssignment.get(key) ?? this.#resolve(block);
    this.#byAssignment.set(key, served);
    this.#byBlock.set(block, served);
    return served;
  }

  #resolve(block: MatchBlock | undefined): ServedPolicy {
    const resolved = resolvePolicy(this.tree, block);
    const policy = this.tree.secrets.size > 0 ? this.#secretUses.mark(resolved) : resolved;
    return {
      body: documentBody(policy),
      matched: block !== undefined,
      configcrates: policy.configcrates.map(({ name }) => name),
      environment: block?.environment,
      content: new Set(Object.values(policy.files).map(({ sha256 }) => sha256)),
      lookups: policy.configcrates.flatMap(({ name, lookups }) => lookups ? [[name, lookups]] : []),
      usedSecrets: policy.secrets ?? [],
      watchedSecrets: this.tree.secrets.size > 0 ? watchedSecrets(policy) : [],
    };
  }
}
