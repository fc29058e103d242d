import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { z } from "zod/v4";
import { call } from "../../../client/call.ts";
import { parseServerUrl } from "../../../client/transport.ts";
import { sha256Hex, time } from "../../../contract/fields.ts";
import {
  friendlyName,
  type OpsMember,
  opsMember,
  opsPuddleApi,
  type OpsPuddleStatus,
} from "../../../contract/ops_puddle.ts";
import type { BodyOf, ResponseOf } from "../../../contract/route.ts";
import { type Clock, timestamp } from "../../../lib/clock.ts";
import { sha256 } from "../../../lib/digest.ts";
import { MINUTE } from "../../../lib/duration.ts";
import { MusterError, STATUS } from "../../../lib/errors.ts";
import { JsonFile } from "../../../lib/json_file.ts";
import { seal, unseal } from "../../../lib/sealing.ts";
import { Signer } from "../../../lib/signing.ts";
import { compareText } from "../../../lib/text.ts";
import type { SecretBackend } from "../../platform/secrets/backend.ts";
import { LocalStore } from "../../platform/secrets/local_store.ts";

type Api = typeof opsPuddleApi;

export interface OpsPuddleDeps {
  folder: string;
  backend: SecretBackend;
  /** What this server is listed under, unless it is given another key. */
  ownKey(): string;
  /** The CA of the bolt at an address. */
  caOf(url: URL): string | undefined;
  record(eventType: string, summary: string, payload: object): void;
  clock: Clock;
}

const publicFacts = z.object({
  format: z.literal(1),
  friendly_name: friendlyName,
  pubkey: opsMember.shape.pubkey,
  member_pubkey: opsMember.shape.pubkey,
  members: z.array(opsMember),
});
type PublicFacts = z.output<typeof publicFacts>;

const offer = z.object({ code_sha256: sha256Hex, expires_at: time, used: z.boolean() });

const PAIR_MS = 5 * MINUTE;
const CODE_BYTES = 12;

/** An ops-puddle's folder. Its methods are its routes, for a server or for the CLI without one. */
export class OpsPuddle {
  readonly #facts: JsonFile<PublicFacts>;
  readonly #seed: JsonFile<string>;
  readonly #offer: JsonFile<z.output<typeof offer>>;

  constructor(private readonly deps: OpsPuddleDeps) {
    this.#facts = new JsonFile(join(deps.folder, "ops-puddle.json"), publicFacts);
    this.#seed = new JsonFile(join(deps.folder, "seed.sealed"), z.base64());
    this.#offer = new JsonFile(join(deps.folder, "pending-pair"), offer);
  }

  status(): OpsPuddleStatus {
    const [facts, offered] = [this.#facts.read(), this.#offer.readIfSound()];
    const { friendly_name = "", pubkey = "", member_pubkey = "", members = [] } = facts ?? {};
    const pair_pending = offered?.used === false && !this.#hasPassed(offered.expires_at);
    return { initialized: !!facts, friendly_name, pubkey, member_pubkey, members, pair_pending };
  }

  init({ friendly_name, member_pubkey }: BodyOf<Api["initOpsPuddle"]>): OpsPuddleStatus {
    const member = this.#newMember(member_pubkey);
    const members = [{ pubkey: member, joined_at: timestamp(this.deps.clock()) }];
    this.#create(randomBytes(32), { friendly_name, member_pubkey: member, members }, "init");
    return this.status();
  }

  pair(): ResponseOf<Api["pairOpsPuddle"]> {
    const { record, clock } = this.deps;
    this.#openSeed();
    const code = randomBytes(CODE_BYTES).toString("base64url");
    const expires_at = timestamp(clock() + PAIR_MS);
    record("spanner.ops_puddle.pair", `until ${expires_at}`, {});
    this.#offer.write({ code_sha256: sha256(code), expires_at, used: false });
    return { code, expires_at };
  }

  /** It awaits nothing, so of two claims that race one finds the code used. */
  claim(
    { code, joining_pubkey }: BodyOf<Api["claimOpsPuddle"]>,
  ): ResponseOf<Api["claimOpsPuddle"]> {
    const { record, clock } = this.deps;
    this.#store();
    const offered = this.#offer.read();
    const hint = 'Make one there with "muster spanner ops-puddle pair".';
    if (!offered) throw new MusterError("notFound", "no pair code is on offer", { hint });
    if (offered.used) throw new MusterError("gone", "the pair code has been used", { hint });
    if (this.#hasPassed(offered.expires_at)) {
      throw new MusterError("gone", `the pair code expired at ${offered.expires_at}`, { hint });
    }
    if (sha256(code.trim()) !== offered.code_sha256) {
      throw new MusterError("forbidden", "that is not the pair code on offer");
    }
    const seed_b64 = this.#openSeed().toString("base64");
    const pubkey = `ed25519:${joining_pubkey}`;
    this.#offer.write({ ...offered, used: true });
    this.learn([{ pubkey, joined_at: timestamp(clock()) }]);
    const { friendly_name, members } = this.#require();
    record("spanner.ops_puddle.member_added", `${pubkey} to ${friendly_name}`, { pubkey });
    return { seed_b64, friendly_name, members };
  }

  async join(body: BodyOf<Api["joinOpsPuddle"]>): Promise<OpsPuddleStatus> {
    // Before the claim, so that a refusal here does not spend the code.
    const member = this.#newMember(body.member_pubkey);
    const url = parseServerUrl(body.from_addr);
    const ca = body.ca ?? this.deps.caOf(url);
    if (!ca) {
      throw new MusterError("invalid", `no bolt of the roster is at ${url.origin}`, {
        hint: "Give that server's CA, with --ca or --ca-fingerprint.",
      });
    }
    const route = opsPuddleApi.claimOpsPuddle;
    const claim = { code: body.code, joining_pubkey: member, signal: AbortSignal.timeout(MINUTE) };
    const answer = await call({ url: url.href, ca, token: body.token }, route, claim).catch(
      (error) => {
        if (!(error instanceof MusterError)) throw error;
        // A 401 of ours would be taken to mean the caller's own token.
        const status = error.status === STATUS.unauthenticated ? STATUS.forbidden : error.status;
        throw new MusterError(status, `at ${url.origin}, ${error.message}`, { hint: error.hint });
      },
    );
    const { seed_b64, ...facts } = route.response.parse(answer);
    this.#newMember(body.member_pubkey);
    this.#create(Buffer.from(seed_b64, "base64"), { ...facts, member_pubkey: member }, "join");
    return this.status();
  }

  /** Adds those that it does not list yet. */
  learn(members: OpsMember[]): void {
    const facts = this.#require();
    const added = members.filter(({ pubkey }) =>
      !facts.members.some((own) => own.pubkey === pubkey)
    );
    if (added.length === 0) return;
    const all = [...facts.members, ...added].sort((a, b) => compareText(a.joined_at, b.joined_at));
    this.#facts.write({ ...facts, members: all });
  }

  /** Throws unless there is an ops-puddle, and the secrets are unlocked. */
  signer(): Signer {
    return Signer.fromSeed(this.#openSeed());
  }

  #newMember(given: string | undefined): string {
    const existing = this.#facts.read();
    if (existing) {
      const message = `this server already has the ops-puddle ${existing.friendly_name}`;
      throw new MusterError("conflict", message);
    }
    this.#wrappingKey();
    return `ed25519:${given ?? this.deps.ownKey()}`;
  }

  /** The public file comes last: until it is there, there is no ops-puddle. */
  #create(seed: Buffer, facts: Omit<PublicFacts, "format" | "pubkey">, how: string): void {
    const pubkey = `ed25519:${Signer.fromSeed(seed).publicKey}`;
    Deno.mkdirSync(this.deps.folder, { recursive: true, mode: 0o700 });
    this.#seed.write(seal(this.#wrappingKey(), seed, pubkey).toString("base64"));
    this.#facts.write({ format: 1, ...facts, pubkey });
    this.deps.record(`spanner.ops_puddle.${how}`, facts.friendly_name, { pubkey });
  }

  #openSeed(): Buffer {
    const { pubkey } = this.#require();
    const seed = unseal(
      this.#wrappingKey(),
      Buffer.from(this.#seed.read() ?? "", "base64"),
      pubkey,
    );
    if (seed) return seed;
    throw new MusterError("conflict", `this server's secrets do not open ${this.#seed.path}`, {
      hint: "If they were reset, remove that folder, and join the ops-puddle again.",
    });
  }

  #require(): PublicFacts {
    const facts = this.#facts.read();
    if (facts) return facts;
    throw new MusterError("notFound", "this server is no member of an ops-puddle", {
      hint: 'Run "muster spanner ops-puddle init", or "join".',
    });
  }

  #wrappingKey(): Buffer {
    return this.#store().deriveKey("muster.ops-puddle.v1");
  }

  #store(): LocalStore {
    if (this.deps.backend instanceof LocalStore) return this.deps.backend;
    throw new MusterError("unavailable", "an ops-puddle needs the local secrets backend");
  }

  #hasPassed(time: string): boolean {
    return Date.parse(time) <= this.deps.clock();
  }
}
