import type { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import {
  encode,
  openEnvoyMessage,
  peekAtEnvoyMessage,
  type ServerKind,
  streamPurpose,
} from "../../../contract/agent_service.ts";
import { type EnvoyBody, ServerMessageSchema } from "../../../contract/gen/agent_pb.ts";
import { type DocumentBody, signDocument } from "../../../contract/signed_document.ts";
import type { NoticeKind } from "../../../contract/stream_kinds.ts";
import { formatDuration } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import { type Signer, Verifier } from "../../../lib/signing.ts";
import { type DuplexCall, failCall } from "../../platform/grpc_host.ts";
import type { Envoy } from "../envoys/mod.ts";
import { Disbelief } from "./disbelief.ts";

/** An envoy that lets this many messages pile up unread is cut off. */
const BACKLOG_LIMIT = 10_000;

const ACK = encode(ServerMessageSchema, { kind: { case: "checkInAck", value: {} } });

export interface OutgoingDocument {
  kind: string;
  serial: number;
  body: DocumentBody;
}

export interface Scrutiny {
  windowMs: number;
  /** Leave the signatures of check-ins after the first unchecked. */
  trustCheckIns: boolean;
}

/** One stream from one envoy. */
export class Session {
  /** The policy that the envoy holds or has been sent. `undefined` before its first check-in. */
  offeredPolicy: string | undefined;
  /** When it last checked in on this stream. */
  checkedInAt: number | undefined;
  /** When it was last told that it may check in again, and how many have come before that. */
  dueAt = 0;
  unheeded = 0;
  /** How far the envoy's clock is ahead of ours, going by its least delayed message. */
  clockOffsetMs = -Infinity;
  readonly #verifier: Verifier;
  /** What signatures on this stream are for. */
  readonly purpose: string;
  readonly #ended = Promise.withResolvers<void>();
  #counter = 0;
  #open = true;

  /** Starts the stream with a fresh challenge. */
  constructor(private readonly call: DuplexCall, readonly envoy: Envoy, readonly ip: string) {
    const nonce = randomBytes(16);
    this.#verifier = new Verifier(envoy.publicKey);
    this.purpose = streamPurpose(nonce);
    call.on("cancelled", () => this.#finish());
    call.on("end", () => this.end());
    this.send({ case: "challenge", value: { nonce } });
  }

  get open(): boolean {
    return this.#open;
  }

  /** Resolves when the stream has ended, from either side. */
  get ended(): Promise<void> {
    return this.#ended.promise;
  }

  /** The body of a message. Throws unless it is signed, next in turn, and sent about `now`. */
  verified(bytes: Buffer, now: number, { windowMs, trustCheckIns }: Scrutiny): EnvoyBody {
    const peeked = trustCheckIns && this.checkedInAt !== undefined && peekAtEnvoyMessage(bytes);
    const body = peeked && peeked.kind.case === "checkIn"
      ? peeked
      : openEnvoyMessage(this.#verifier, this.purpose, bytes);
    if (!body) throw new Disbelief("bad_signature", "a message has a wrong signature");
    if (body.counter !== ++this.#counter) {
      throw new Disbelief("replay", "a message was replayed, or is out of order");
    }
    const offset = body.sentAt - now;
    if (!(Math.abs(offset) <= windowMs)) {
      this.envoy.refusedOffsetMs = Number.isFinite(offset) ? offset : 0;
      throw new Disbelief(
        "clock_skew",
        `the clock of ${this.envoy.hostname} is ${formatDuration(Math.abs(offset))} ` +
          `${offset > 0 ? "ahead of" : "behind"} the server's, and may differ by at most ` +
          formatDuration(windowMs),
        "Set the clock that is wrong.",
      );
    }
    this.clockOffsetMs = Math.max(this.clockOffsetMs, offset);
    return body;
  }

  notify<T>({ notice }: NoticeKind<T>, payload: T): void {
    this.send({ case: "notice", value: { kind: notice, json: JSON.stringify(payload) } });
  }

  /** Signs a document for this envoy alone, and sends it. */
  sendDocument(signer: Signer, { kind, serial, body }: OutgoingDocument): void {
    const value = signDocument(signer, { kind, envoyId: this.envoy.id, serial }, body);
    this.send({ case: "document", value });
  }

  acknowledge(): void {
    this.#write(ACK);
  }

  send(kind: ServerKind): void {
    this.#write(encode(ServerMessageSchema, { kind }));
  }

  /** Ends the stream, telling the envoy why if there is a reason. */
  end(reason?: MusterError): void {
    if (!this.#open) return;
    this.#finish();
    if (reason) failCall(this.call, reason);
    else this.call.end();
  }

  #write(bytes: Buffer): void {
    if (!this.#open) return;
    if (this.call.writableLength < BACKLOG_LIMIT) this.call.write(bytes);
    else this.end(new MusterError("overloaded", "this envoy is not reading its stream"));
  }

  #finish(): void {
    this.#open = false;
    this.#ended.resolve();
  }
}
