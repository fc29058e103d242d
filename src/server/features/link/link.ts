import type { CheckIn, EnvoyBody, Hello, Notice } from "../../../contract/gen/agent_pb.ts";
import type { SignedDocument } from "../../../contract/signed_document.ts";
import type { NoticeKind, ResultKind } from "../../../contract/stream_kinds.ts";
import type { Clock } from "../../../lib/clock.ts";
import { describeError, MusterError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { clip } from "../../../lib/text.ts";
import type { Database } from "../../platform/database/database.ts";
import type { DuplexCall, StreamingCall } from "../../platform/grpc_host.ts";
import type { Metrics } from "../../platform/metrics.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Envoy, Registry } from "../envoys/mod.ts";
import { type ContentSource, sendContent } from "./content.ts";
import { Door } from "./door.ts";
import { Gate, shed } from "./gate.ts";
import { Meters } from "./meters.ts";
import { type ResultHandler, ResultIntake } from "./results.ts";
import { Seats } from "./seats.ts";
import type { Session } from "./session.ts";

export interface LinkDeps {
  db: Database;
  envoys: Registry;
  settings: Pick<Settings, "checkin" | "tuning" | "rate_limit" | "database" | "stream_edit">;
  metrics: Metrics;
  clock: Clock;
  log: Log;
}

/** An envoy that sends this many check-ins after being told to wait loses its stream. */
const MOST_UNHEEDED = 10;

/** The envoys' streams. Features listen and send here, and never see gRPC. */
export class Link {
  /** Where envoys get the files that they are entitled to. */
  readonly contentSources: ContentSource[] = [];
  /** What an envoy that went to another bolt is told when it dials this one. */
  ordersFor: (envoy: Envoy) => SignedDocument[] = () => [];

  readonly #meters: Meters;
  readonly #gate: Gate;
  readonly #door: Door;
  readonly #seats: Seats;
  readonly #results: ResultIntake;
  readonly #onConnect: ((session: Session, hello: Hello) => void)[] = [];
  readonly #onDisconnect: ((session: Session) => void)[] = [];
  readonly #onCheckIn: ((session: Session, checkIn: CheckIn) => void)[] = [];
  readonly #onNotice = new Map<string, (session: Session, json: string) => unknown>();
  #onTunnel: ((envoy: Envoy, call: DuplexCall) => void) | undefined;

  constructor(private readonly deps: LinkDeps) {
    const { settings, metrics } = deps;
    const meters = this.#meters = new Meters(metrics, settings.checkin.stream_signature);
    const gate = this.#gate = new Gate(settings, meters);
    this.#seats = new Seats(deps);
    this.#results = new ResultIntake({ ...deps, meters });
    this.#door = new Door({ ...deps, gate, meters }, {
      greet: (session, hello) => this.#greet(session, hello),
      receive: (session, body, now) => this.#receive(session, body, now),
      farewell: (session) => this.#farewell(session),
      ordersFor: (envoy) => this.ordersFor(envoy),
    });
    metrics.gauge("svc_streams_active", "Streams held", { read: () => gate.streams });
    metrics.gauge("svc_grpc_checkin_in_flight", "Streams whose first check-in is under way", {
      read: () => gate.opening,
    });
  }

  /** An envoy's stream, if it is connected. */
  sessionOf(envoyId: string): Session | undefined {
    return this.#seats.of(envoyId);
  }

  sessions(): Session[] {
    return this.#seats.all();
  }

  onConnect(listener: (session: Session, hello: Hello) => void): void {
    this.#onConnect.push(listener);
  }

  onDisconnect(listener: (session: Session) => void): void {
    this.#onDisconnect.push(listener);
  }

  /** The hot path: `listener` runs for every check-in, and may only compare things in memory. */
  onCheckIn(listener: (session: Session, checkIn: CheckIn) => void): void {
    this.#onCheckIn.push(listener);
  }

  onNotice<T>(
    { notice, schema }: NoticeKind<T>,
    handler: (session: Session, payload: T) => unknown,
  ): void {
    this.#onNotice.set(notice, (session, json) => handler(session, schema.parse(JSON.parse(json))));
  }

  /** `handler` runs once for each result, in the transaction that lets the envoy forget it. */
  onResult<T>(kind: ResultKind<T>, handler: ResultHandler<T>): void {
    this.#results.on(kind, handler);
  }

  /** `handler` is given each tunnel that an envoy opens, and must end it. */
  onTunnel(handler: (envoy: Envoy, call: DuplexCall) => void): void {
    this.#onTunnel = handler;
  }

  tunnel(call: DuplexCall): void {
    this.#door.identify(call, (envoy) => this.#onTunnel?.(envoy, call));
  }

  connect(call: DuplexCall): void {
    void this.#door.connect(call);
  }

  fetchContent(call: StreamingCall): void {
    this.#door.identify(call, (envoy) => sendContent(call, envoy, this.contentSources));
  }

  /** Ends every stream, and takes no more. */
  close(): void {
    this.#door.close();
  }

  async #greet(session: Session, hello: Hello): Promise<void> {
    const { db, envoys, log } = this.deps;
    const { envoy, ip } = session;
    await this.#seats.take(session, hello.claims);
    const agentVersion = clip(hello.agentVersion, 64);
    if (ip !== envoy.ip || agentVersion !== envoy.agentVersion) {
      // A full disk is no reason to turn an envoy away.
      db.writeSoon((tx) => envoys.update(tx, envoy, { ip, agentVersion }))
        .catch((error) => log.warn("could not note an envoy's address", { ip, error }));
    }
    this.#results.releaseHeld(envoy);
    envoy.connected = true;
    envoy.linkProblem = "";
    envoy.refusedOffsetMs = 0;
    log.debug("an envoy connected", { hostname: envoy.hostname, ip });
    session.send({ case: "welcome", value: {} });
    for (const listener of this.#onConnect) listener(session, hello);
  }

  #receive(session: Session, { kind }: EnvoyBody, now: number): void {
    if (this.sessionOf(session.envoy.id) !== session) {
      throw new MusterError("invalid", "a message came before the welcome");
    }
    switch (kind.case) {
      case "checkIn":
        return this.#checkIn(session, kind.value, now);
      case "notice":
        return void this.#notice(session, kind.value);
      case "results":
        return this.#results.accept(session, kind.value.results);
      case "probeAnswer":
        return this.#seats.probeAnswered(session, kind.value.claim);
    }
  }

  #checkIn(session: Session, checkIn: CheckIn, now: number): void {
    const { envoy, checkedInAt } = session;
    // The first was counted when its stream was let in.
    const retryAfterMs = checkedInAt === undefined ? 0 : this.#gate.waitFor(envoy, now);
    // An envoy that has been told to wait must not be taken for offline meanwhile.
    if (checkedInAt !== undefined) envoy.cycleMs = Math.max(now - checkedInAt, retryAfterMs);
    session.checkedInAt = now;
    this.deps.envoys.touch(envoy, now, checkIn.lastRunAt);
    if (retryAfterMs > 0) {
      this.#meters.checkIns.shed++;
      session.unheeded = now < session.dueAt ? session.unheeded + 1 : 0;
      session.dueAt = now + retryAfterMs;
      if (session.unheeded > MOST_UNHEEDED) throw shed("a rate_limit has been reached");
      return session.send({ case: "checkInAck", value: { retryAfterMs } });
    }
    session.offeredPolicy ??= checkIn.policyHash;
    for (const listener of this.#onCheckIn) listener(session, checkIn);
    this.#meters.checkIns.ok++;
    session.acknowledge();
  }

  /** A notice that we cannot use is no reason to drop the stream. */
  async #notice(session: Session, { kind, json }: Notice): Promise<void> {
    try {
      await this.#onNotice.get(kind)?.(session, json);
    } catch (error) {
      const { hostname } = session.envoy;
      const fields = { hostname, kind, error: clip(describeError(error), 500) };
      this.deps.log.warn("ignored a notice", fields);
    }
  }

  #farewell(session: Session): void {
    if (!this.#seats.leave(session)) return;
    session.envoy.connected = false;
    this.deps.log.debug("an envoy disconnected", { hostname: session.envoy.hostname });
    for (const listener of this.#onDisconnect) listener(session);
  }
}
