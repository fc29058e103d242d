import { POLICY_DOCUMENT } from "../contract/config.ts";
import {
  fromStored,
  openDocument,
  type SignedDocument,
  toStored,
} from "../contract/signed_document.ts";
import { MINUTE, SECOND } from "../lib/duration.ts";
import { describeError } from "../lib/errors.ts";
import type { Log } from "../lib/log.ts";
import { SerialQueue } from "../lib/serial_queue.ts";
import { clip, listSome } from "../lib/text.ts";
import { backoff } from "../lib/timers.ts";
import { VERSION } from "../lib/version.ts";
import { missingFeatures } from "../policy/features.ts";
import { type Policy, policy as policySchema, policyNeeds } from "../policy/policy.ts";
import type { Link } from "./link/link.ts";
import type { ContentStore } from "./state/content_store.ts";
import type { Credentials } from "./state/credentials.ts";
import type { StateFolder } from "./state/folder.ts";

export interface HeldPolicy {
  policy: Policy;
  hash: string;
  serial: number;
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

/** Verifies a signed policy and reads it. Throws if it is not one that this envoy can enforce. */
export function openPolicy(
  document: SignedDocument,
  { identity, trust }: Credentials,
  leastSerial = 0,
): HeldPolicy {
  const { content, hash } = openDocument(document, {
    kind: POLICY_DOCUMENT,
    envoyId: identity.envoyId,
    leastSerial,
    keys: trust.policy_keys,
  });
  const missing = missingFeatures(policyNeeds.parse(content));
  if (missing.length > 0) {
    throw new Error(`the policy needs ${listSome(missing)}, which envoy ${VERSION} lacks`);
  }
  return { policy: policySchema.parse(content), hash, serial: document.serial };
}

/** Holds the policy in force. A new one replaces it only once it and all its files are on disk. */
export class PolicyKeeper implements Disposable {
  held: HeldPolicy | undefined;
  /** Why the latest policy that was sent is not the one in force. */
  problem = "";
  readonly #queue = new SerialQueue();
  #latest: SignedDocument | undefined;
  #retry: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly deps: Deps) {
    try {
      const cached = deps.state.policy.read();
      this.held = cached && openPolicy(fromStored(cached), deps.credentials);
    } catch (error) {
      deps.log.error("the cached policy is not used", { error });
    }
    deps.link.onDocument(POLICY_DOCUMENT, (document) => this.#offer(document));
    deps.link.on("connected", () => {
      // The server offers again whatever it still wants us to have.
      this.#latest = undefined;
      this.problem = "";
    });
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
      if (this.deps.link.connected) await this.#fetchFiles(this.held.policy);
    }).catch((error) => this.deps.log.warn("could not restore a policy's files", { error }));
  }

  [Symbol.dispose](): void {
    this.#latest = undefined;
    clearTimeout(this.#retry);
  }

  #offer(document: SignedDocument, attempt = 0): void {
    clearTimeout(this.#retry);
    this.#latest = document;
    void this.#queue.run(async () => {
      if (this.#latest !== document) return;
      let opened: HeldPolicy | undefined;
      try {
        opened = openPolicy(document, this.deps.credentials, this.held?.serial);
        await this.#fetchFiles(opened.policy);
        if (this.#latest !== document) return;
        this.deps.state.policy.write(toStored(document));
        [this.held, this.problem, this.#latest] = [opened, "", undefined];
        this.deps.log.info("took up a policy", { hash: opened.hash.slice(0, 12) });
      } catch (error) {
        if (this.#latest !== document) return;
        this.problem = clip(`it keeps its last policy: ${describeError(error)}`, 1000);
        this.deps.log.error("could not take up a policy", { error });
        // One that could not be opened never will be. A download or a full disk may come right.
        if (!opened) this.#latest = undefined;
        else {
          this.#retry = setTimeout(() => {
            if (this.#latest === document) this.#offer(document, attempt + 1);
          }, backoff(attempt, RETRY));
        }
      }
      this.deps.changed();
    });
  }

  async #fetchFiles({ files }: Policy): Promise<void> {
    const { content, link } = this.deps;
    for (const [name, file] of Object.entries(files)) {
      try {
        if (!content.has(file)) await content.add(file, link.fetchContent(file.sha256));
      } catch (cause) {
        throw new Error(`cannot fetch files/${name}: ${describeError(cause)}`, { cause });
      }
    }
  }
}
