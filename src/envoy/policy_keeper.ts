import { Buffer } from "node:buffer";
import { POLICY_DOCUMENT } from "../contract/config.ts";
import { policyHeldNotice, SECRETS_DOCUMENT, totalRotations } from "../contract/policy_inputs.ts";
import {
  fromStored,
  openDocument,
  type SignedDocument,
  toStored,
} from "../contract/signed_document.ts";
import { sha256 } from "../lib/digest.ts";
import { MINUTE, SECOND } from "../lib/duration.ts";
import { describeError } from "../lib/errors.ts";
import type { Log } from "../lib/log.ts";
import { Masker } from "../lib/masker.ts";
import { SerialQueue } from "../lib/serial_queue.ts";
import { clip, listSome } from "../lib/text.ts";
import { backoff } from "../lib/timers.ts";
import { VERSION } from "../lib/version.ts";
import { missingFeatures } from "../policy/features.ts";
import { type Policy, policy as policySchema, policyNeeds } from "../policy/policy.ts";
import type { Link } from "./link/link.ts";
import {
  type Believer,
  INPUT_KINDS,
  type Inputs,
  openInputs,
  sealInputs,
  unsealInputs,
} from "./policy_inputs.ts";
import type { ContentStore } from "./state/content_store.ts";
import type { Credentials } from "./state/credentials.ts";
import type { StateFolder } from "./state/folder.ts";

interface OpenedPolicy {
  policy: Policy;
  hash: string;
  document: SignedDocument;
}

export interface HeldPolicy extends OpenedPolicy {
  inputs: Inputs;
  /** The {@link Credentials.era} in which it came. */
  era: number;
}

interface Deps {
  state: StateFolder;
  credentials: Credentials;
  content: ContentStore;
  link: Link;
  log: Log;
  /** Called when `held` or `problem` has changed. */
  changed(): void;
}

const RETRY = { firstMs: SECOND, longestMs: MINUTE };
/** Files and programs may go on showing a secret after it has been replaced. */
const FORMER_SECRETS_MASKED = 100;

/** Reads a policy's JSON. Throws if it is not one that this envoy can enforce. */
export function readPolicy(content: unknown): Policy {
  const missing = missingFeatures(policyNeeds.parse(content));
  if (missing.length === 0) return policySchema.parse(content);
  throw new Error(`the policy needs ${listSome(missing)}, which envoy ${VERSION} lacks`);
}

/** Verifies a signed policy and reads it. */
export function openPolicy(
  document: SignedDocument,
  { identity, trust }: Believer,
  leastSerial = 0,
): OpenedPolicy {
  const { content, hash } = openDocument(document, {
    kind: POLICY_DOCUMENT,
    envoyId: identity.envoyId,
    leastSerial,
    keys: trust.policy_keys,
  });
  return { policy: readPolicy(content), hash, document };
}

/** Holds the policy in force. A new one replaces it only once it and all that it needs are on disk. */
export class PolicyKeeper implements Disposable {
  held: HeldPolicy | undefined;
  /** Why the latest policy that was sent is not the one in force. */
  problem = "";
  /** Hides the secrets that this envoy has been given. */
  masker: Masker = new Masker();
  readonly #queue = new SerialQueue();
  /** The latest input of each kind. They come before the policy that they are for. */
  #offered = new Map<string, SignedDocument>();
  #known: string[] = [];
  /** What is being taken up. */
  #latest: object | undefined;
  /** The policy that the server last sent on this stream. */
  #sent: SignedDocument | undefined;
  #retry: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly deps: Deps) {
    const { state, credentials, link, log } = deps;
    try {
      const cached = state.policy.read();
      const era = cached?.era ?? 0;
      const believer = era === credentials.era ? credentials : asBeforeMoving(credentials);
      const opened = cached && openPolicy(fromStored(cached), believer);
      this.#offered = unsealInputs(cached?.inputs, state);
      if (opened) {
        this.#hold({ ...opened, era, inputs: openInputs(opened, this.#offered, believer) });
      }
    } catch (error) {
      log.error("the cached policy is not used", { error });
    }
    link.onDocument(POLICY_DOCUMENT, (document) => this.#takeUp(this.#sent = document));
    for (const kind of INPUT_KINDS) link.onDocument(kind, (input) => this.#receive(kind, input));
    link.on("connected", () => {
      // The server offers again whatever it still wants us to have.
      [this.#latest, this.#sent, this.problem] = [undefined, undefined, ""];
      const held = this.fromThisServer;
      this.#offered = new Map(held?.inputs.documents);
      if (!held) return;
      link.notify(policyHeldNotice, {
        serial: held.document.serial,
        secretsSerial: this.#offered.get(SECRETS_DOCUMENT)?.serial ?? 0,
        rotations: totalRotations(held.inputs.rotations),
      });
    });
  }

  /** The held policy, unless a former bolt sent it. That one is enforced, and never built on. */
  get fromThisServer(): HeldPolicy | undefined {
    return this.held?.era === this.deps.credentials.era ? this.held : undefined;
  }

  /** Resolves when every policy received so far has been taken up or turned down. */
  settled(): Promise<void> {
    return this.#queue.run(() => Promise.resolve());
  }

  /** Fetches any file of the held policy that has gone missing, and drops those of older ones. */
  tendContent(): Promise<void> {
    return this.#queue.run(async () => {
      if (!this.held || this.#latest) return;
      this.deps.content.keepOnly(Object.values(this.held.policy.files));
      if (this.deps.link.connected && this.fromThisServer) {
        await fetchFiles(this.held.policy, this.deps);
      }
    }).catch((error) => this.deps.log.warn("could not restore a policy's files", { error }));
  }

  [Symbol.dispose](): void {
    this.#latest = undefined;
    clearTimeout(this.#retry);
  }

  /** An input for the policy that we have or await is taken up with it. Another waits for its own. */
  #receive(kind: string, input: SignedDocument): void {
    const last = this.#offered.get(kind);
    const policyOf = ({ body }: SignedDocument): unknown =>
      JSON.parse(new TextDecoder().decode(body)).policy;
    if (last && Buffer.compare(last.body, input.body) === 0) return;
    if (last && input.serial < last.serial && policyOf(last) === policyOf(input)) {
      throw new Error(`these ${kind} are older than those that this envoy holds`);
    }
    this.#offered.set(kind, input);
    const policy = this.#sent ?? this.fromThisServer?.document;
    if (policy && policyOf(input) === sha256(policy.body)) this.#takeUp(policy);
  }

  #takeUp(document: SignedDocument, attempt = 0, offered = new Map(this.#offered)): void {
    const { state, credentials, log } = this.deps;
    clearTimeout(this.#retry);
    const turn = this.#latest = {};
    void this.#queue.run(async () => {
      if (this.#latest !== turn) return;
      let next: HeldPolicy | undefined;
      try {
        const opened = openPolicy(document, credentials, this.fromThisServer?.document.serial);
        next = {
          ...opened,
          era: credentials.era,
          inputs: openInputs(opened, offered, credentials),
        };
        await fetchFiles(next.policy, this.deps);
        if (this.#latest !== turn) return;
        const inputs = sealInputs(next.inputs, state);
        state.policy.write({ ...toStored(document), inputs, era: next.era });
        this.#hold(next);
        [this.problem, this.#latest] = ["", undefined];
        log.info("took up a policy", { hash: next.hash.slice(0, 12) });
      } catch (error) {
        if (this.#latest !== turn) return;
        this.problem = clip(`it keeps its last policy: ${describeError(error)}`, 1000);
        log.error("could not take up a policy", { error });
        // One that could not be opened never will be. A download or a full disk may come right.
        if (!next) this.#latest = undefined;
        else {
          this.#retry = setTimeout(() => {
            if (this.#latest === turn) this.#takeUp(document, attempt + 1, offered);
          }, backoff(attempt, RETRY));
        }
      }
      this.deps.changed();
    });
  }

  #hold(held: HeldPolicy): void {
    const values = Object.values(held.inputs.values);
    const former = this.#known.filter((value) => !values.includes(value));
    this.#known = [...values, ...former.slice(0, FORMER_SECRETS_MASKED)];
    [this.held, this.masker] = [held, new Masker(this.#known)];
  }
}

function asBeforeMoving({ identity, trust }: Credentials): Believer {
  return { identity, trust: { ...trust, policy_keys: identity.moved?.formerPolicyKeys ?? [] } };
}

/** Fetches those files of a policy that a store lacks. */
export async function fetchFiles(
  { files }: Pick<Policy, "files">,
  { content, link }: Pick<Deps, "content" | "link">,
): Promise<void> {
  for (const [name, file] of Object.entries(files)) {
    try {
      if (!content.has(file)) await content.add(file, link.fetchContent(file.sha256));
    } catch (cause) {
      throw new Error(`cannot fetch files/${name}: ${describeError(cause)}`, { cause });
    }
  }
}
