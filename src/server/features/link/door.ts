import type { Buffer } from "node:buffer";
import { encode } from "../../../contract/agent_service.ts";
import { type EnvoyBody, type Hello, ServerMessageSchema } from "../../../contract/gen/agent_pb.ts";
import type { SignedDocument } from "../../../contract/signed_document.ts";
import { SECOND } from "../../../lib/duration.ts";
import { MusterError, STATUS } from "../../../lib/errors.ts";
import { type DuplexCall, failCall, peerOf, type StreamingCall } from "../../platform/grpc_host.ts";
import type { Envoy } from "../envoys/mod.ts";
import { Disbelief } from "./disbelief.ts";
import type { Gate } from "./gate.ts";
import type { LinkDeps } from "./link.ts";
import type { Meters } from "./meters.ts";
import { type Scrutiny, Session } from "./session.ts";
import { proxied, signerOf, unpinned, whoSpeaksOn } from "./strangers.ts";

/** What is done with the streams that get in. Whatever these throw ends the stream. */
export interface Indoors {
  greet(session: Session, hello: Hello): Promise<void>;
  receive(session: Session, body: EnvoyBody, now: number): void;
  farewell(session: Session): void;
  /** What an envoy that went to another bolt is told before it is turned away. */
  ordersFor(envoy: Envoy): SignedDocument[];
}

const HELLO_MS = 30 * SECOND;

/** Tells who is calling, and passes on only what they have signed. */
export class Door {
  readonly #sessions = new Set<Session>();
  readonly #scrutiny: Scrutiny;
  #closed = false;

  constructor(
    private readonly deps: LinkDeps & { gate: Gate; meters: Meters },
    private readonly indoors: Indoors,
  ) {
    const { checkin, tuning } = deps.settings;
    const trustCheckIns = checkin.stream_signature === "handshake-only";
    this.#scrutiny = { windowMs: tuning.signature_window, trustCheckIns };
    deps.envoys.onChange((envoy, { revokedAt }) => {
      if (!revokedAt) return;
      for (const session of this.#sessions) {
        if (session.envoy === envoy) session.end(revoked(envoy));
      }
      envoy.connected = false;
    });
  }

  async connect(call: DuplexCall): Promise<void> {
    const { envoys, gate, clock } = this.deps;
    const { ip, publicKey } = peerOf(call);
    try {
      this.#sendOn(call, publicKey);
      const envoy = this.#holderOf(publicKey);
      if (!envoy) throw this.#mismatch(await whoSpeaksOn(call, envoys)) ?? unpinned();
      const pass = gate.admit(envoy, clock());
      const session = new Session(call, envoy, ip);
      this.#sessions.add(session);
      this.#listen(session, call, pass.opened);
      void session.ended.then(() => {
        pass[Symbol.dispose]();
        this.#sessions.delete(session);
        this.indoors.farewell(session);
      });
    } catch (error) {
      failCall(call, this.#noted(error, { ip }));
    }
  }

  /** Serves a call that is not the held stream. */
  identify(call: DuplexCall | StreamingCall, serve: (envoy: Envoy) => void): void {
    const { ip, publicKey } = peerOf(call);
    try {
      const envoy = this.#holderOf(publicKey);
      if (!envoy) throw unpinned();
      serve(envoy);
    } catch (error) {
      failCall(call, this.#noted(error, { ip }));
    }
  }

  /** Ends every stream, and takes no more. */
  close(): void {
    this.#closed = true;
    for (const session of this.#sessions) session.end(shuttingDown());
  }

  #sendOn(call: DuplexCall, publicKey: string | undefined): void {
    const envoy = publicKey && !this.#closed ? this.deps.envoys.withKey(publicKey) : undefined;
    for (const value of envoy?.movedTo ? this.indoors.ordersFor(envoy) : []) {
      call.write(encode(ServerMessageSchema, { kind: { case: "document", value } }));
    }
  }

  /** An envoy is whoever its certificate's key was pinned for, whatever its messages say. */
  #holderOf(publicKey: string | undefined): Envoy | undefined {
    if (this.#closed) throw shuttingDown();
    const envoy = publicKey ? this.deps.envoys.withKey(publicKey) : undefined;
    if (envoy && envoy.revokedAt !== null) throw revoked(envoy);
    return envoy;
  }

  #listen(session: Session, call: DuplexCall, opened: () => void): void {
    const { meters, clock } = this.deps;
    const silent = (): void =>
      session.end(new MusterError("unavailable", "the envoy sent no hello"));
    const impatience = setTimeout(silent, HELLO_MS);
    void session.ended.then(() => clearTimeout(impatience));
    let greeted = false;
    call.on("data", (bytes: Buffer) => {
      if (!session.open) return;
      if (!greeted) {
        greeted = true;
        clearTimeout(impatience);
        return void this.#greet(session, bytes).catch((error) => this.#refuse(session, error));
      }
      try {
        const [now, started] = [clock(), performance.now()];
        const body = session.verified(bytes, now, this.#scrutiny);
        this.indoors.receive(session, body, now);
        if (body.kind.case !== "checkIn") return;
        opened();
        meters.noteCheckIn(performance.now() - started);
      } catch (error) {
        this.#refuse(session, error);
      }
    });
  }

  async #greet(session: Session, bytes: Buffer): Promise<void> {
    const { envoys, clock } = this.deps;
    let kind: EnvoyBody["kind"];
    try {
      ({ kind } = session.verified(bytes, clock(), this.#scrutiny));
    } catch (error) {
      const signer = signerOf(bytes, session.purpose, envoys);
      throw (signer !== session.envoy && this.#mismatch(signer)) || error;
    }
    if (kind.case !== "hello") throw new MusterError("invalid", "a stream must start with a hello");
    if (kind.value.envoyId !== session.envoy.id) {
      throw new Disbelief(
        "cert_pin_mismatch",
        "the hello names another envoy than the certificate",
      );
    }
    await this.indoors.greet(session, kind.value);
  }

  /** The refusal of an envoy that has signed a hello under another's certificate, if one has. */
  #mismatch(signer: Envoy | undefined): Disbelief | undefined {
    if (!signer) return undefined;
    const refusal = proxied(signer);
    this.deps.meters.proxied++;
    if (!signer.connected) signer.linkProblem = refusal.message;
    return refusal;
  }

  #refuse(session: Session, error: unknown): void {
    const { envoy, ip } = session;
    const refusal = this.#noted(error, { hostname: envoy.hostname, ip });
    if (isLasting(refusal)) envoy.linkProblem = refusal.message;
    session.end(refusal);
  }

  /** Counts and logs a failure, and gives what the envoy is told of it. */
  #noted(error: unknown, about: Record<string, string>): MusterError {
    const refusal = error instanceof MusterError
      ? error
      : new MusterError("internal", "the server could not handle a message; its log has the cause");
    if (refusal instanceof Disbelief) this.deps.meters.faults[refusal.fault]++;
    if (isLasting(refusal)) this.deps.log.warn("refused an envoy", { ...about, error });
    return refusal;
  }
}

/** Clones are reported where they are found, and the rest of these pass by themselves. */
function isLasting({ status }: MusterError): boolean {
  return status !== STATUS.conflict && status !== STATUS.unavailable &&
    status !== STATUS.overloaded;
}

/** An envoy that is told `gone` stops for good, which one that was moved must not. */
function revoked({ hostname, movedTo }: Envoy): MusterError {
  if (movedTo) {
    return new MusterError("unavailable", `${hostname} is moving to the bolt ${movedTo}`);
  }
  return new MusterError("gone", `the certificate of ${hostname} has been revoked`, {
    hint: "To manage this host again, enrol it with a new token.",
  });
}

function shuttingDown(): MusterError {
  return new MusterError("unavailable", "the server is shutting down");
}
