import type { Ending, RemoteSession } from "../../../contract/scrier.ts";
import { keyUsedNotice, tunnelQuestion } from "../../../contract/scrier_stream.ts";
import { tunnelOver } from "../../../contract/scrier_tunnel.ts";
import { formatDuration, MINUTE, SECOND } from "../../../lib/duration.ts";
import { describeError, MusterError } from "../../../lib/errors.ts";
import type { PacedStream } from "../../../lib/paced_stream.ts";
import { untilAborted } from "../../../lib/shutdown.ts";
import { clip } from "../../../lib/text.ts";
import { settlesWithin } from "../../../lib/timers.ts";
import type { Caller } from "../../platform/caller.ts";
import type { DuplexCall } from "../../platform/grpc_host.ts";
import type { Deps } from "./deps.ts";
import { type FarEnd, joinStreams, type Lifetime } from "./far_end.ts";
import { connectGuacd, isGuacamoleInput } from "./guacamole.ts";
import type { Standing } from "./owners.ts";
import type { Plan } from "./plan.ts";
import type { Recorder, Recordings } from "./recordings.ts";
import { Relay } from "./relay.ts";
import { describeSession, markAttached, markEnded, type NewSession } from "./store.ts";
import { generateKey, logIn } from "./terminal.ts";

const ANSWER_MS = 30 * SECOND;
/** For the whole of setting up, and again for the client to attach. */
const PATIENCE_MS = MINUTE;
/** How long what a client sent before it left may take to reach the envoy. */
const LINGER_MS = 5 * SECOND;

interface Opening {
  row: NewSession;
  plan: Plan;
  caller: Caller;
  standing: Standing;
}

/** One remote session, from its request to the entry that records its end. */
export class LiveSession {
  status: RemoteSession["status"] = "waiting";
  readonly row: NewSession;
  /** Settles when its end is in the database. */
  readonly ended: Promise<void>;
  readonly #over = new AbortController();
  readonly #life: Lifetime = { signal: this.#over.signal, end: (ending) => this.end(ending) };
  readonly #tunnel = Promise.withResolvers<PacedStream>();
  readonly #standings: Standing[];
  readonly #bytes = { client: 0, host: 0 };
  #ending: Ending | undefined;
  #call: DuplexCall | undefined;
  #farEnd: FarEnd | undefined;
  #relay: Relay | undefined;
  #recorder: Recorder | undefined;
  #activeAt: number;
  #typed = false;

  constructor(
    private readonly deps: Deps & { recordings: Recordings },
    private readonly opening: Opening,
  ) {
    this.row = opening.row;
    this.#standings = [opening.standing];
    this.#activeAt = deps.clock();
    this.ended = untilAborted(this.#over.signal).then(() => this.#conclude());
    this.#connect().catch((error) => this.fail(describeError(error)));
  }

  get over(): boolean {
    return this.#ending !== undefined;
  }

  /** Takes the envoy's call, if it is the first. */
  accept(call: DuplexCall): boolean {
    if (this.#call || this.over) return false;
    this.#call = call;
    call.on("cancelled", () => this.fail(`the connection to ${this.row.hostname} was lost`));
    const tunnel = tunnelOver(call).on("error", (error) => this.fail(describeError(error)));
    this.#tunnel.resolve(tunnel);
    return true;
  }

  attach(request: Request, caller: Caller, standing: Standing): Response {
    const farEnd = this.#farEnd;
    if (this.#relay) throw new MusterError("conflict", "this session has been attached to already");
    if (!farEnd) throw new MusterError("conflict", `this session is ${this.status}, not ready`);
    const { db, clock } = this.deps;
    const relay = this.#relay = new Relay(request);
    this.#standings.push(standing);
    this.#activeAt = clock();
    relay.onTraffic = (from, bytes) => this.#count(from, bytes);
    relay.stream.on("error", (error) => this.fail(describeError(error)));
    void relay.closed.then(() => this.#clientLeft(relay));
    relay.opened.then((open) => {
      if (!open || this.over) return;
      db.write((tx) => {
        markAttached(tx, this.row.id, clock());
        tx.audit(caller, "scrier.attach", describeSession(this.row), { session_id: this.row.id });
      });
      return farEnd(relay);
    }).catch((error) => this.fail(describeError(error)));
    return relay.response;
  }

  /** Ends it if its time or its owner's right has run out. */
  review(now: number): void {
    if (this.over) return;
    const { idle_timeout } = this.deps.settings.scrier;
    const active = this.#typed;
    this.#typed = false;
    const lost = this.#standings.values().map((standing) => standing({ active })).find(Boolean);
    const quietMs = now - this.#activeAt;
    if (lost) this.fail(lost);
    else if (this.#relay && quietMs >= idle_timeout) {
      this.fail(`it was idle for ${formatDuration(idle_timeout)} (scrier.idle_timeout)`);
    } else if (!this.#relay && quietMs >= PATIENCE_MS) {
      const what = this.#farEnd ? "nobody attached" : "it was not ready";
      this.fail(`${what} within ${formatDuration(PATIENCE_MS)}`);
    }
  }

  fail(reason: string): void {
    this.end({ reason, failed: true });
  }

  end(ending: Ending): void {
    if (this.over) return;
    this.#ending = { ...ending, reason: clip(ending.reason, 500) };
    this.#over.abort();
    this.#call?.end();
    void this.#tunnel.promise.then((tunnel) => tunnel.destroy());
  }

  async #connect(): Promise<void> {
    const { link, questions, settings, clock } = this.deps;
    const { plan } = this.opening;
    const { envoy, port, osUser: user } = plan;
    const session = this.row.id;
    const generated = plan.relay === "terminal" ? await generateKey() : undefined;
    const key = generated?.public ?? plan.key;
    const order = { session, port, login: key ? { user, key } : undefined };
    await questions.pose(tunnelQuestion, order, ANSWER_MS)(envoy);
    this.status = "connecting";
    const tunnel = await this.#tunnel.promise;
    if (this.over) return;
    if (generated) {
      const record = (): Recorder | undefined => this.#record();
      const login = { ...this.#life, plan, privateKey: generated.private, record };
      this.#farEnd = await logIn(tunnel, login);
      link.sessionOf(envoy.id)?.notify(keyUsedNotice, { session });
    } else if (plan.relay === "guacamole") {
      const address = settings.scrier.guacd_addr!;
      this.#farEnd = await connectGuacd(tunnel, { ...this.#life, address, plan });
    } else {
      const reason = "the host closed the connection";
      this.#farEnd = (relay) => joinStreams(tunnel, relay, this.#life, reason);
    }
    this.status = "ready";
    this.#activeAt = clock();
  }

  #record(): Recorder | undefined {
    if (!this.row.recorded) return undefined;
    const { cols: width, rows: height, term: TERM, command } = this.opening.plan.request;
    const header = { width, height, title: describeSession(this.row), command, env: { TERM } };
    try {
      return this.#recorder = this.deps.recordings.start(this.row.id, header);
    } catch (cause) {
      throw new Error(`the recording failed: ${describeError(cause)}`, { cause });
    }
  }

  #count(from: "client" | "host", bytes: Uint8Array): void {
    this.#bytes[from] += bytes.length;
    if (this.row.relay === "guacamole" && (from === "host" || !isGuacamoleInput(bytes))) return;
    this.#activeAt = this.deps.clock();
    if (from === "client") this.#typed = true;
  }

  async #clientLeft({ stream }: Relay): Promise<void> {
    if (this.row.relay === "raw" && !this.over) {
      const tunnel = await this.#tunnel.promise;
      stream.heardEnd();
      if (!tunnel.writableFinished) {
        await settlesWithin(new Promise((resolve) => tunnel.once("finish", resolve)), LINGER_MS);
      }
    }
    this.end({ reason: "the client disconnected", failed: false });
  }

  async #conclude(): Promise<void> {
    const { db, clock, log } = this.deps;
    const { id, created_at } = this.row;
    const ending = this.#ending!;
    const recording = await this.#recorder?.finish()
      .catch((error) => void log.error("could not finish a recording", { session: id, error }));
    try {
      db.write((tx) => {
        markEnded(tx, id, { now: clock(), reason: ending.reason, recording });
        const summary = `${describeSession(this.row)}: ${ending.reason}`;
        tx.audit(this.opening.caller, "scrier.end", summary, {
          session_id: id,
          ...ending,
          duration_ms: clock() - created_at,
          bytes_sent: this.#bytes.client,
          bytes_received: this.#bytes.host,
          recording_sha256: recording?.sha256,
        });
      });
    } catch (error) {
      log.error("could not note the end of a remote session", { session: id, error });
    }
    void this.#relay?.close(ending);
  }
}
