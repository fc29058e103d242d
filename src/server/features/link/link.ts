import type { Buffer } from "node:buffer";
import type { CheckIn, EnvoyBody, Hello, Notice } from "../../../contract/gen/agent_pb.ts";
import type { NoticeKind, ResultKind } from "../../../contract/stream_kinds.ts";
import type { Clock } from "../../../lib/clock.ts";
import { SECOND } from "../../../lib/duration.ts";
import { describeError, MusterError, STATUS } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { clip } from "../../../lib/text.ts";
import type { Database } from "../../platform/database/database.ts";
import {
  type DuplexCall,
  failCall,
  type Peer,
  peerOf,
  type StreamingCall,
} from "../../platform/grpc_host.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Envoy, Registry } from "../envoys/mod.ts";
import { type ContentSource, sendContent } from "./content.ts";
import { type ResultHandler, ResultIntake } from "./results.ts";
import { Seats } from "./seats.ts";
import { Session } from "./session.ts";

export interface LinkDeps {
  db: Database;
  envoys: Registry;
  settings: Pick<Settings, "checkin" | "tuning" | "database" | "stream_edit">;
  clock: Clock;
  log: Log;
}

const HELLO_MS = 30 * SECOND;

/** The envoys' streams. Features listen and send here, and never see gRPC. */
export class Link {
  /** Where envoys get the files that they are entitled to. */
  readonly contentSources: ContentSource[] = [];

  readonly #seats: Seats;
  readonly #results: ResultIntake;
  readonly #sessions = new Set<Session>();
  readonly #onConnect: ((session: Session, hello: Hello) => void)[] = [];
  readonly #onDisconnect: ((session: Session) => void)[] = [];
  readonly #onCheckIn: ((session: Session, checkIn: CheckIn) => void)[] = [];
  readonly #onNotice = new Map<string, (session: Session, json: string) => void>();
  #closed = false;

  constructor(private readonly deps: LinkDeps) {
    this.#seats = new Seats(deps);
    this.#results = new ResultIntake(deps.db, deps.log);
    deps.envoys.onChange((envoy, { revokedAt }) => {
      if (!revokedAt) return;
      for (const session of this.#sessions) {
        if (session.envoy === envoy) session.end(revoked(envoy));
      }
      envoy.connected = false;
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
    handler: (session: Session, payload: T) => void,
  ): void {
    this.#onNotice.set(notice, (session, json) => handler(session, schema.parse(JSON.parse(json))));
  }

  /** `handler` runs once for each result, in the transaction that lets the envoy forget it. */
  onResult<T>(kind: ResultKind<T>, handler: ResultHandler<T>): void {
    this.#results.on(kind, handler);
  }

  connect(call: DuplexCall): void {
    this.#identified(call, (envoy, { ip }) => {
      const session = new Session(call, envoy, ip);
      this.#sessions.add(session);
      const impatience = setTimeout(() => {
        if (this.sessionOf(envoy.id) === session) return;
        session.end(new MusterError("unavailable", "the envoy sent no hello"));
      }, HELLO_MS);
      let greeted = false;
      call.on("data", (bytes: Buffer) => {
        if (!session.open) return;
        try {
          const now = this.deps.clock();
          const body = session.verified(bytes, now, this.deps.settings.tuning.signature_window);
          if (greeted) return this.#receive(session, body, now);
          greeted = true;
          this.#greet(session, body).catch((error) => this.#refuse(session, error));
        } catch (error) {
          this.#refuse(session, error);
        }
      });
      session.ended.then(() => {
        clearTimeout(impatience);
        this.#farewell(session);
      });
    });
  }

  fetchContent(call: StreamingCall): void {
    this.#identified(call, (envoy) => sendContent(call, envoy, this.contentSources));
  }

  /** Ends every stream, and takes no more. */
  close(): void {
    this.#closed = true;
    for (const session of this.#sessions) session.end(shuttingDown());
  }

  /** An envoy is whoever its certificate's key was pinned for, whatever its messages say. */
  #identified(call: DuplexCall | StreamingCall, serve: (envoy: Envoy, peer: Peer) => void): void {
    const peer = peerOf(call);
    try {
      if (this.#closed) throw shuttingDown();
      const envoy = peer.publicKey ? this.deps.envoys.withKey(peer.publicKey) : undefined;
      if (!envoy) {
        throw new MusterError(
          "unauthenticated",
          "this certificate's key is not pinned to any envoy",
          {
            hint: 'Enrol the host again with "muster-envoy enroll --force".',
          },
        );
      }
      if (envoy.revokedAt !== null) throw revoked(envoy);
      serve(envoy, peer);
    } catch (error) {
      this.deps.log.warn("refused a call", { ip: peer.ip, error });
      failCall(call, asRefusal(error));
    }
  }

  async #greet(session: Session, { kind }: EnvoyBody): Promise<void> {
    const { db, envoys, log } = this.deps;
    const { envoy, ip } = session;
    if (kind.case !== "hello") throw new MusterError("invalid", "a stream must start with a hello");
    if (kind.value.envoyId !== envoy.id) {
      throw new MusterError(
        "unauthenticated",
        "the hello names another envoy than the certificate",
      );
    }
    await this.#seats.take(session, kind.value.claims);
    const agentVersion = clip(kind.value.agentVersion, 64);
    if (ip !== envoy.ip || agentVersion !== envoy.agentVersion) {
      db.write((tx) => envoys.update(tx, envoy, { ip, agentVersion }));
    }
    this.#results.releaseHeld(envoy);
    envoy.connected = true;
    envoy.linkProblem = "";
    log.debug("an envoy connected", { hostname: envoy.hostname, ip });
    session.send({ case: "welcome", value: {} });
    for (const listener of this.#onConnect) listener(session, kind.value);
  }

  #receive(session: Session, { kind }: EnvoyBody, now: number): void {
    if (this.sessionOf(session.envoy.id) !== session) {
      throw new MusterError("invalid", "a message came before the welcome");
    }
    switch (kind.case) {
      case "checkIn":
        return this.#checkIn(session, kind.value, now);
      case "notice":
        return this.#notice(session, kind.value);
      case "results":
        return this.#results.accept(session, kind.value.results);
      case "probeAnswer":
        return this.#seats.probeAnswered(session, kind.value.claim);
    }
  }

  #checkIn(session: Session, checkIn: CheckIn, now: number): void {
    const { envoy } = session;
    if (session.checkedInAt !== undefined) envoy.cycleMs = now - session.checkedInAt;
    session.checkedInAt = now;
    session.offeredPolicy ??= checkIn.policyHash;
    this.deps.envoys.touch(envoy, now, checkIn.lastRunAt);
    for (const listener of this.#onCheckIn) listener(session, checkIn);
    session.acknowledge();
  }

  /** A notice that we cannot use is no reason to drop the stream. */
  #notice(session: Session, { kind, json }: Notice): void {
    try {
      this.#onNotice.get(kind)?.(session, json);
    } catch (error) {
      const fields = {
        hostname: session.envoy.hostname,
        kind,
        error: clip(describeError(error), 500),
      };
      this.deps.log.warn("ignored a notice", fields);
    }
  }

  #refuse(session: Session, error: unknown): void {
    const { envoy, ip } = session;
    const refusal = asRefusal(error);
    // Clones are reported where they are found, and the rest of these pass by themselves.
    const lasting = refusal.status !== STATUS.conflict && refusal.status !== STATUS.unavailable;
    if (lasting) {
      this.deps.log.warn("ended an envoy's stream", { hostname: envoy.hostname, ip, error });
      envoy.linkProblem = refusal.message;
    }
    session.end(refusal);
  }

  #farewell(session: Session): void {
    this.#sessions.delete(session);
    if (!this.#seats.leave(session)) return;
    session.envoy.connected = false;
    this.deps.log.debug("an envoy disconnected", { hostname: session.envoy.hostname });
    for (const listener of this.#onDisconnect) listener(session);
  }
}

function asRefusal(error: unknown): MusterError {
  if (error instanceof MusterError) return error;
  return new MusterError(
    "internal",
    "the server could not handle a message; its log has the cause",
  );
}

function revoked({ hostname }: Envoy): MusterError {
  return new MusterError("gone", `the certificate of ${hostname} has been revoked`, {
    hint: "To manage this host again, enrol it with a new token.",
  });
}

function shuttingDown(): MusterError {
  return new MusterError("unavailable", "the server is shutting down");
}
