import { isDeepStrictEqual } from "node:util";
import { documentBody } from "../../../contract/signed_document.ts";
import { type Orders, peersNotice, type Report, reportNotice } from "../../../contract/swarm.ts";
import { ORDERS_DOCUMENT } from "../../../contract/swarm_names.ts";
import { formatAddress } from "../../../lib/address.ts";
import type { Clock } from "../../../lib/clock.ts";
import type { Log } from "../../../lib/log.ts";
import { SerialQueue } from "../../../lib/serial_queue.ts";
import type { Signer } from "../../../lib/signing.ts";
import { Bell, sleep, slicer } from "../../../lib/timers.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Envoy, Registry } from "../envoys/mod.ts";
import type { Link, Session } from "../link/mod.ts";
import type { SwarmAuthority } from "./authority.ts";
import { Directory } from "./directory.ts";
import type { Gates } from "./gates.ts";
import { loadNodes, saveNode, type SwarmNode } from "./store.ts";
import type { Tickets } from "./tickets.ts";

export interface HubDeps {
  db: Database;
  envoys: Registry;
  link: Link;
  signer: Signer;
  settings: Pick<Settings, "swarm">;
  clock: Clock;
  log: Log;
}

interface Parts {
  gates: Gates;
  tickets: Tickets;
  /** Nothing while every gate is shut. */
  authority: SwarmAuthority | undefined;
}

/** Sends each envoy its orders, and keeps what it reports. The subsystems add to both. */
export class Hub {
  readonly directory: Directory = new Directory();
  /** Each gives its part of an envoy's orders. */
  readonly contributors: ((envoy: Envoy) => Partial<Orders>)[] = [];
  readonly listeners: ((envoy: Envoy, report: Report) => void)[] = [];
  readonly #nodes: Map<string, SwarmNode>;
  /** The streams that have been sent orders, with the last. */
  readonly #sent = new WeakMap<Session, { hash: string; serial: number }>();
  readonly #due = new Set<Envoy>();
  readonly #bell = new Bell();
  readonly #certifying = new SerialQueue();
  readonly #queues = new WeakMap<Envoy, SerialQueue>();

  constructor(private readonly deps: HubDeps, private readonly parts: Parts) {
    const { db, envoys, link } = deps;
    this.#nodes = loadNodes(db);
    for (const [id, node] of this.#nodes) {
      if (parts.authority && !parts.authority.issued(node.certificate)) node.certificate = "";
      this.#list(envoys.require(id));
    }
    link.onConnect((session) => {
      if (parts.gates.openFor(session.envoy).length > 0) this.#send(session);
    });
    link.onNotice(reportNotice, (session, report) => {
      // It may be running on orders from before its gate was shut.
      if (!this.#sent.has(session)) this.#send(session);
      const queue = this.#queues.get(session.envoy) ?? new SerialQueue();
      this.#queues.set(session.envoy, queue);
      return queue.run(() => this.#hear(session.envoy, report));
    });
    envoys.onChange((envoy, changes) => {
      if ("revokedAt" in changes || "ip" in changes) this.#list(envoy);
    });
  }

  /** What an envoy last said, also before a restart. */
  reportOf({ id }: Envoy): Report | undefined {
    return this.#nodes.get(id)?.report;
  }

  /** Of the envoys that are in the swarm now. */
  reports(): [Envoy, Report][] {
    const { envoys } = this.deps;
    return [...this.#nodes].map(([id, { report }]): [Envoy, Report] => [envoys.require(id), report])
      .filter(([envoy]) => this.parts.gates.openFor(envoy).length > 0);
  }

  /** Their orders may have changed. */
  refresh(envoys: Iterable<Envoy> = this.deps.envoys.active()): void {
    for (const envoy of envoys) this.#due.add(envoy);
    this.#bell.ring();
  }

  async run(signal: AbortSignal): Promise<void> {
    const { link, log } = this.deps;
    const pause = slicer();
    for (
      let told = this.directory.version;
      !signal.aborted;
      await this.#bell.wait(Infinity, signal)
    ) {
      for (const envoy of this.#due) {
        this.#due.delete(envoy);
        const session = link.sessionOf(envoy.id);
        try {
          if (session && this.#sent.has(session)) this.#send(session);
        } catch (error) {
          log.error("could not send the swarm's orders", { hostname: envoy.hostname, error });
        }
        await pause();
      }
      if (told === (told = this.directory.version)) continue;
      const members = link.sessions().filter((session) => this.#sent.has(session));
      for (const session of members) {
        session.notify(peersNotice, { version: told });
        await pause();
      }
      // Each of them now asks, so a large swarm is told less often.
      await sleep(5 * members.length, signal);
    }
  }

  #send(session: Session): void {
    const { settings: { swarm }, signer, clock } = this.deps;
    const { gates, tickets, authority } = this.parts;
    const { envoy } = session;
    const node = this.#nodes.get(envoy.id);
    const orders: Orders = Object.assign({
      open: gates.openFor(envoy),
      ticket: tickets.issue(envoy.id),
      tls: authority && node?.certificate
        ? { key: node.report.key, certificate: node.certificate, ca: authority.ca }
        : null,
      peersVersion: this.directory.version,
      quota: swarm.quota,
      bandwidth: swarm.bandwidth_limit,
      curator: { retentionMs: swarm.curator.retention, keepVersions: swarm.curator.keep_versions },
      poolq: { retentionMs: swarm.poolq.retention, maxMessageBytes: swarm.poolq.max_msg_bytes },
    }, ...this.contributors.map((contribute) => contribute(envoy)));
    const [body, last] = [documentBody(orders), this.#sent.get(session)];
    if (body.hash === last?.hash) return;
    const serial = Math.max(clock(), last?.serial ?? 0);
    this.#sent.set(session, { hash: body.hash, serial });
    session.sendDocument(signer, { kind: ORDERS_DOCUMENT, serial, body });
  }

  async #hear(envoy: Envoy, heard: Report): Promise<void> {
    const { db, clock } = this.deps;
    const { gates, authority } = this.parts;
    const old = this.#nodes.get(envoy.id);
    if (authority && gates.openFor(envoy).length > 0) {
      const same = old?.report.key === heard.key;
      // A node that is just restarting has lost nothing, and will be where it was.
      const lasting = same && !heard.listening ? old.report : heard;
      const report = { ...lasting, problem: heard.problem, deliveries: [] };
      const certificate = same && old.certificate
        ? old.certificate
        : await this.#certifying.run(() => authority.certify(envoy.id, heard.key, clock()));
      const node = { certificate, report };
      if (!isDeepStrictEqual(node, old)) {
        await db.writeSoon((tx) => saveNode(tx, envoy.id, node));
        this.#nodes.set(envoy.id, node);
        this.#list(envoy);
      }
      if (certificate !== old?.certificate) this.refresh([envoy]);
    }
    for (const listener of this.listeners) listener(envoy, heard);
  }

  #list(envoy: Envoy): void {
    const { key, listening } = this.reportOf(envoy) ?? {};
    const peer = key && listening && this.parts.gates.openFor(envoy).length > 0
      ? {
        envoy_id: envoy.id,
        hostname: envoy.hostname,
        key,
        address: formatAddress({ host: listening.host ?? envoy.ip, port: listening.port }),
      }
      : undefined;
    if (this.directory.set(envoy.id, peer)) this.#bell.ring();
  }
}
