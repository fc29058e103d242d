import { Buffer } from "node:buffer";
import { hash } from "node:crypto";
import type { ConnectRequest, RemoteSession } from "../../../contract/scrier.ts";
import { scrierPortsNotice } from "../../../contract/scrier_stream.ts";
import { readFrame } from "../../../contract/scrier_tunnel.ts";
import { SECOND } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import { clip } from "../../../lib/text.ts";
import { type Caller, SYSTEM } from "../../platform/caller.ts";
import { type DuplexCall, failCall } from "../../platform/grpc_host.ts";
import type { Arrival } from "../../platform/http/handler.ts";
import type { Envoy } from "../envoys/mod.ts";
import type { Deps } from "./deps.ts";
import { ownerOf, standingOf } from "./owners.ts";
import { planSession } from "./plan.ts";
import type { Recordings } from "./recordings.ts";
import { refuseForeignOrigin } from "./relay.ts";
import { LiveSession } from "./session.ts";
import * as store from "./store.ts";

/** How long an envoy's call may go without naming its session. */
const NAMING_MS = 10 * SECOND;

/** The sessions that are open. */
export class Sessions {
  readonly #live = new Map<string, LiveSession>();
  /** Those that the database showed as open before we had opened any. */
  readonly #interrupted: store.SessionRow[];

  constructor(private readonly deps: Deps & { recordings: Recordings }) {
    const { db, link, envoys, settings: { scrier } } = deps;
    this.#interrupted = store.unendedSessions(db);
    link.onTunnel((envoy, call) => this.#tunnelFrom(envoy, call));
    if (!scrier.enabled) return;
    link.onConnect((stream) => stream.notify(scrierPortsNotice, { ports: scrier.allowed_ports }));
    const cutOff = ({ id, hostname, revokedAt }: Envoy): void => {
      const reason = revokedAt
        ? `${hostname} was revoked`
        : `the connection to ${hostname} was lost`;
      for (const own of this.#live.values()) if (own.row.envoy_id === id) own.fail(reason);
    };
    link.onDisconnect(({ envoy }) => cutOff(envoy));
    envoys.onChange((envoy, { revokedAt }) => revokedAt && cutOff({ ...envoy, revokedAt }));
  }

  get count(): number {
    return this.#live.size;
  }

  open(request: ConnectRequest, arrival: Arrival): RemoteSession {
    const { db, link, settings: { scrier }, clock } = this.deps;
    const { caller } = arrival;
    const plan = planSession(this.deps, request, caller);
    const { envoy: { id: envoy_id, hostname }, port, relay, osUser: os_user } = plan;
    if (!link.sessionOf(envoy_id)) {
      throw new MusterError("unavailable", `${hostname} is not connected`);
    }
    if (this.count >= scrier.max_sessions) {
      const message = `scrier.max_sessions (${scrier.max_sessions}) are open already`;
      throw new MusterError("overloaded", message);
    }
    const id = crypto.randomUUID();
    const recorded = relay === "terminal" && scrier.recording_enabled;
    const what = { envoy_id, hostname, protocol: request.protocol, port, relay, os_user };
    const who = { owner: ownerOf(caller), username: caller.name };
    const row = { id, ...who, ...what, recorded: Number(recorded), created_at: clock() };
    db.write((tx) => {
      store.insertSession(tx, row);
      tx.audit(caller, "scrier.start", store.describeSession(row), {
        session_id: id,
        ...what,
        recorded,
        command: request.command,
        key: plan.key && fingerprint(plan.key),
      });
    });
    const standing = standingOf(this.deps, arrival);
    const session = new LiveSession(this.deps, { row, plan, caller, standing });
    this.#live.set(id, session);
    void session.ended.then(() => this.#live.delete(id));
    return this.view(this.own(id, caller));
  }

  /** Throws unless the session is the caller's. */
  own(id: string, caller: Caller): store.SessionRow {
    const row = store.findSession(this.deps.db, id);
    if (!row) throw new MusterError("notFound", `there is no remote session "${clip(id, 64)}"`);
    if (row.owner === ownerOf(caller)) return row;
    throw new MusterError("forbidden", "this remote session is somebody else's");
  }

  view(row: store.SessionRow): RemoteSession {
    return store.viewOf(row, this.#live.get(row.id)?.status);
  }

  attach(id: string, arrival: Arrival): Response {
    const { reason } = this.own(id, arrival.caller);
    refuseForeignOrigin(arrival, this.deps.apiUrl);
    const session = this.#live.get(id);
    if (!session || session.over) {
      throw new MusterError("gone", `this session has ended${reason ? `: ${reason}` : ""}`);
    }
    return session.attach(arrival.request, arrival.caller, standingOf(this.deps, arrival));
  }

  async close(id: string, caller: Caller): Promise<RemoteSession> {
    const session = this.#live.get(this.own(id, caller).id);
    session?.end({ reason: `${caller.name} closed it`, failed: false });
    await session?.ended;
    return this.view(this.own(id, caller));
  }

  review(): void {
    for (const session of this.#live.values()) session.review(this.deps.clock());
  }

  async closeAll(): Promise<void> {
    const open = [...this.#live.values()];
    for (const session of open) session.fail("the server is shutting down");
    await Promise.all(open.map(({ ended }) => ended));
  }

  /** Ends what a crash, a restore or a promotion left open, with what there is of its recording. */
  async endInterrupted(): Promise<void> {
    const { db, recordings, clock, log } = this.deps;
    const reason = "the server stopped while it was open";
    for (const row of this.#interrupted.splice(0)) {
      const recording = await recordings.salvage(row.id)
        .catch((error) => void log.error("could not save a recording", { session: row.id, error }));
      db.write((tx) => {
        store.markEnded(tx, row.id, { now: clock(), reason, recording });
        tx.audit(SYSTEM, "scrier.end", `${store.describeSession(row)}: ${reason}`, {
          session_id: row.id,
          reason,
          failed: true,
          recording_sha256: recording?.sha256,
        });
      });
    }
  }

  #tunnelFrom(envoy: Envoy, call: DuplexCall): void {
    const refuse = (): void =>
      failCall(call, new MusterError("notFound", "no session waits for this envoy's tunnel"));
    const impatience = setTimeout(refuse, NAMING_MS);
    call.once("cancelled", () => clearTimeout(impatience));
    call.once("data", (bytes: Buffer) => {
      clearTimeout(impatience);
      const frame = readFrame(bytes);
      const session = frame?.case === "session" ? this.#live.get(frame.value) : undefined;
      if (session?.row.envoy_id !== envoy.id || !session.accept(call)) refuse();
    });
  }
}

/** As `ssh-keygen -l` and sshd's log give it. */
function fingerprint(key: string): string {
  const digest = hash("sha256", Buffer.from(key.split(" ")[1]!, "base64"), "base64");
  return `SHA256:${digest.replace(/=+$/, "")}`;
}
