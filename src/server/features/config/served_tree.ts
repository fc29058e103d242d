import { type DocumentBody, documentBody } from "../../../contract/signed_document.ts";
import { assignmentOf } from "../../../policy/assignment.ts";
import { blockMatcher, resolvePolicy } from "../../../policy/resolve.ts";
import type { MatchBlock } from "../../../policy/tree/hosts.ts";
import type { Tree } from "../../../policy/tree/load.ts";

/** A policy, ready to sign. Every host that is given the same shares it. */
export interface ServedPolicy {
  body: DocumentBody;
  matched: boolean;
  /** The digests of the files that it names. */
  content: ReadonlySet<string>;
}

/** A tree's policies. Each is resolved once, and then found by one lookup for each check-in. */
export class ServedTree {
  readonly blockOf: (hostname: string) => MatchBlock | undefined;
  readonly #byBlock = new Map<MatchBlock | undefined, ServedPolicy>();
  readonly #byAssignment = new Map<string, ServedPolicy>();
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
    const key = given ? JSON.stringify([[...given.configcrates.keys()], given.vars]) : "";
    served = this.#byAssignment.get(key) ?? this.#resolve(block);
    this.#byAssignment.set(key, served);
    this.#byBlock.set(block, served);
    return served;
  }

  #resolve(block: MatchBlock | undefined): ServedPolicy {
    const policy = resolvePolicy(this.tree, block);
    return {
      body: documentBody(policy),
      matched: block !== undefined,
      content: new Set(Object.values(policy.files).map(({ sha256 }) => sha256)),
    };
  }
}
