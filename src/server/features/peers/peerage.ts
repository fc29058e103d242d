import type { PeerStatus, Standing } from "../../../contract/peers.ts";
import { timestamp, timestampOrNull } from "../../../lib/clock.ts";
import { SECOND } from "../../../lib/duration.ts";
import { describeError, MusterError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { SerialQueue } from "../../../lib/serial_queue.ts";
import type { Signer } from "../../../lib/signing.ts";
import { Bell } from "../../../lib/timers.ts";
import { type Actor, SYSTEM } from "../../platform/caller.ts";
import { inheritanceFile } from "../../platform/inheritance.ts";
import type { Backups } from "../backup/mod.ts";
import type { Trust } from "../trust/mod.ts";
import type { Channel, PeerEntry } from "./channel.ts";
import { Delivery } from "./delivery.ts";
import { pullDatabase, type PullDeps, pullFiles } from "./pull.ts";
import { compareClaims, type PeerState } from "./state.ts";

/** What is known of one peer. It outlasts a term. */
export interface Contact {
  entry: PeerEntry;
  /** What it said last, unless the last attempt failed. */
  standing?: Standing;
  /** The role that it gave when it last asked us. */
  heardAs?: Standing["role"];
  seenAt: number | null;
  problem: string;
  /** When this server last asked. */
  askedAt: number;
  bell: Bell;
}

export interface PeerageDeps extends PullDeps {
  state: PeerState;
  contacts: Contact[];
  channel: Channel;
  signer: Signer;
  trust: Trust;
  backups: Backups;
  addresses: Standing["addresses"];
  configVersion(): number;
  log: Log;
}

const GREETING_MS = 5 * SECOND;

export function contactsFor(entries: PeerEntry[]): Contact[] {
  return entries.map((entry) => ({
    entry,
    seenAt: null,
    problem: "",
    askedAt: 0,
    bell: new Bell(),
  }));
}

/** One term of a server among its peers: the time for which its role and its database stay. */
export class Peerage {
  /** Why the last pull failed. */
  problem = "";
  readonly #over = new AbortController();
  readonly #queue = new SerialQueue();
  readonly #id = crypto.randomUUID();
  /** Ends the latest of the regular pulls. */
  #pulling: AbortController | undefined;

  constructor(private readonly deps: PeerageDeps) {
    this.#announce();
  }

  /** Aborts when the server must open its folder anew. */
  get over(): AbortSignal {
    return this.#over.signal;
  }

  get role(): Standing["role"] {
    return this.deps.state.now.role;
  }

  get revision(): string {
    return `${this.#id}.${this.deps.db.commits.major}`;
  }

  /** Of the peers that say they are the primary, the one that will stay it. */
  get primary(): Contact | undefined {
    return this.deps.contacts.filter(({ standing }) => standing?.role === "primary")
      .sort((a, b) => compareClaims(claimOf(a), claimOf(b))).at(-1);
  }

  standing(): Standing {
    const { db, state, identity, addresses, configVersion } = this.deps;
    return {
      role: this.role,
      config_version: configVersion(),
      promoted_at: state.now.promotedAt,
      revision: this.revision,
      audit_head: db.chain.head.id,
      synced_at: state.now.syncedAt,
      problem: this.problem,
      addresses,
      ca: identity.ca,
    };
  }

  status(): PeerStatus {
    const { state: { now }, contacts, signer, addresses, configVersion } = this.deps;
    const followed = this.primary ??
      contacts.find(({ entry }) => entry.pubkey === now.copy?.source);
    return {
      role: this.role,
      primary_address: this.role === "primary"
        ? new URL(addresses.api).host
        : followed?.entry.addr ?? "",
      last_sync_at: timestampOrNull(now.syncedAt),
      files_synced: now.files,
      config_version: configVersion(),
      public_key: signer.publicKey,
      problem: this.problem,
      set_aside: now.setAside,
      peers: contacts.map(({ entry, standing, seenAt, problem }) => ({
        addr: entry.addr,
        role: standing?.role ?? null,
        config_version: standing?.config_version ?? null,
        last_seen_at: timestampOrNull(seenAt),
        last_sync_at: timestampOrNull(standing?.synced_at ?? null),
        problem: problem || (standing?.problem ?? ""),
      })),
    };
  }

  /** Asks every peer once. A primary does so before it lets envoys in, in case it is one no more. */
  async meet(signal: AbortSignal): Promise<void> {
    await Promise.all(this.deps.contacts.map((contact) => this.#visit(contact, signal)));
  }

  async run(stopping: AbortSignal): Promise<void> {
    const { contacts, clock } = this.deps;
    const signal = AbortSignal.any([stopping, this.over]);
    await Promise.all(contacts.map(async (contact) => {
      while (!signal.aborted) {
        const { sync_interval } = contact.entry;
        const rested = Math.max(0, clock() - contact.askedAt);
        await contact.bell.wait(Math.max(0, sync_interval - rested), signal);
        if (!signal.aborted) await this.#visit(contact, signal);
      }
    }));
  }

  /** Takes whatever a primary that is still there has left, and then its place. */
  async promote(actor: Actor, stopping: AbortSignal): Promise<void> {
    const { root, state, contacts, clock, log } = this.deps;
    if (this.role === "primary") return;
    await Promise.all(contacts.map((contact) => this.#greet(contact, stopping)));
    // A pull from a machine that has lost its power would hang for minutes, with us behind it.
    if (!this.primary) this.#pulling?.abort();
    await this.#queue.run(async () => {
      if (this.primary && !this.over.aborted) await this.#pull(this.primary, stopping);
      const { copy, wasPrimary, syncedAt } = state.now;
      if (!copy && !wasPrimary) {
        throw new MusterError("conflict", "this standby has never synced, so it knows no envoy", {
          hint: '"muster peer status" says why.',
        });
      }
      const summary = copy && syncedAt ? `last synced ${timestamp(syncedAt)}` : "with its own data";
      inheritanceFile(root).write({ event: "peer.promote", actor, summary });
      state.change({ role: "primary", promotedAt: clock(), copy: null });
      log.warn("this server is now the primary", { by: actor.name });
      this.#over.abort();
    });
  }

  async #visit(contact: Contact, signal: AbortSignal): Promise<void> {
    await this.#greet(contact, signal);
    await this.#queue.run(async () => {
      if (signal.aborted || this.over.aborted || !contact.standing) return;
      this.#learnAddresses(contact.entry, contact.standing);
      if (contact !== this.primary) return;
      if (this.role === "primary") return this.#contest(contact);
      this.#pulling = new AbortController();
      await this.#pull(contact, AbortSignal.any([signal, this.#pulling.signal]));
    }).catch((error) => this.deps.log.error("could not act on what a peer said", { error }));
    contact.askedAt = this.deps.clock();
  }

  async #greet(contact: Contact, signal: AbortSignal): Promise<void> {
    const { channel, clock, log } = this.deps;
    try {
      const limit = AbortSignal.any([signal, AbortSignal.timeout(GREETING_MS)]);
      const standing = await channel.greet(contact.entry, this.role, limit);
      Object.assign(contact, { standing, seenAt: clock(), problem: "" });
    } catch (error) {
      if (signal.aborted) return;
      if (!contact.problem) log.warn("a peer does not answer", { peer: contact.entry.addr, error });
      Object.assign(contact, { standing: undefined, problem: describeError(error) });
    }
  }

  #learnAddresses({ pubkey }: PeerEntry, { addresses }: Standing): void {
    const { state } = this.deps;
    if (JSON.stringify(state.now.addresses[pubkey]) === JSON.stringify(addresses)) return;
    state.change({ addresses: { ...state.now.addresses, [pubkey]: addresses } });
    this.#announce();
  }

  #announce(): void {
    const { state, contacts, trust } = this.deps;
    if (this.role !== "primary") return;
    trust.announce(contacts.flatMap(({ entry }) => state.now.addresses[entry.pubkey] ?? []));
  }

  #contest(rival: Contact): void {
    const { db, state, signer, log } = this.deps;
    const [own, theirs] = [{ ...this.standing(), key: signer.publicKey }, claimOf(rival)];
    if (compareClaims(own, theirs) > 0) return;
    const summary =
      `${rival.entry.addr} is a primary at config version ${theirs.config_version}, ` +
      `and this server is at ${own.config_version}`;
    db.write((tx) => tx.audit(SYSTEM, "peer.step_down", summary));
    state.change({ role: "peer", copy: null, syncedAt: null });
    log.warn("stepping down", { because: summary });
    rival.bell.ring();
    this.#over.abort();
  }

  async #pull({ entry, standing }: Contact, signal: AbortSignal): Promise<void> {
    const { root, state, channel, backups, clock, log } = this.deps;
    if (!standing) return;
    const [had, began] = [state.now.copy, clock()];
    try {
      using delivery = new Delivery(root);
      const pulling = { ask: channel.to(entry, standing), delivery, signal };
      // The database first, so that the files include all that it names.
      const copy = had?.revision === standing.revision
        ? had
        : { source: entry.pubkey, ...await pullDatabase(this.deps, pulling) };
      const files = await pullFiles(this.deps, pulling);
      // Unless the primary carries on from our copy, something here may exist nowhere else.
      if (had?.source !== copy.source || copy.auditHead < had.auditHead) {
        state.change({ setAside: (await backups.setAside()).path });
        log.warn("set this server's own data aside", { path: state.now.setAside });
      }
      if (!delivery.empty) {
        const summary = "peers.role was set to primary";
        inheritanceFile(root).write({ event: "peer.promote", actor: SYSTEM, summary });
        delivery.commit();
        this.#over.abort();
      }
      state.change({ copy, files, syncedAt: began });
      this.problem = "";
    } catch (error) {
      if (signal.aborted && !this.over.aborted) return;
      if (!this.problem) log.error("could not pull from the primary", { error });
      this.problem = describeError(error);
    }
  }
}

function claimOf({ entry, standing }: Contact): Standing & { key: string } {
  return { ...standing!, key: entry.pubkey };
}
