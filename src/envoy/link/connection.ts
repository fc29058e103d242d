import type { Buffer } from "node:buffer";
import { fromBinary } from "@bufbuild/protobuf";
import { type EnvoyKind, sealEnvoyMessage, streamPurpose } from "../../contract/agent_service.ts";
import { type ServerMessage, ServerMessageSchema } from "../../contract/gen/agent_pb.ts";
import type { Clock } from "../../lib/clock.ts";
import { formatDuration } from "../../lib/duration.ts";
import { describeError, MusterError } from "../../lib/errors.ts";
import type { Signer } from "../../lib/signing.ts";
import type { Channel, Stream } from "./channel.ts";

export type Incoming = ServerMessage["kind"];

export interface ConnectionOptions {
  channel: Channel;
  signer: Signer;
  clock: Clock;
  receive(message: Incoming): void;
}

/** One stream: it signs and numbers what is sent, and notices when the server goes quiet. */
export class Connection {
  readonly #stream: Stream;
  readonly #over = new AbortController();
  readonly #ended = Promise.withResolvers<MusterError>();
  #purpose = "";
  #counter = 0;
  #watchdog: ReturnType<typeof setTimeout> | undefined;
  /** It ended because an answer did not come in time. */
  timedOut = false;

  constructor(private readonly options: ConnectionOptions) {
    const { channel } = options;
    this.#stream = channel.connect();
    this.#stream.on("data", (bytes: Buffer) => this.#read(bytes));
    this.#stream.on("error", (error) => this.end(channel.explain(error)));
    this.#stream.on("status", () => this.end(lost("the server closed the stream")));
  }

  /** Aborts when the stream ends. */
  get signal(): AbortSignal {
    return this.#over.signal;
  }

  /** Why it ended. */
  get ended(): Promise<MusterError> {
    return this.#ended.promise;
  }

  send(kind: EnvoyKind): void {
    if (this.signal.aborted) return;
    const body = { counter: ++this.#counter, sentAt: this.options.clock(), kind };
    this.#stream.write(sealEnvoyMessage(this.options.signer, this.#purpose, body));
  }

  /** Ends the stream unless something arrives in time. A firewall can drop a link in silence. */
  expectAnswer(withinMs: number): void {
    this.#watchdog ??= setTimeout(() => {
      this.timedOut = true;
      this.end(
        lost(`${this.options.channel.address} did not answer in ${formatDuration(withinMs)}`),
      );
    }, withinMs);
  }

  end(reason: MusterError): void {
    clearTimeout(this.#watchdog);
    this.#over.abort();
    this.#ended.resolve(reason);
  }

  #read(bytes: Buffer): void {
    if (this.signal.aborted) return;
    clearTimeout(this.#watchdog);
    this.#watchdog = undefined;
    try {
      const { kind } = fromBinary(ServerMessageSchema, bytes);
      if (kind.case === "challenge") this.#purpose = streamPurpose(kind.value.nonce);
      this.options.receive(kind);
    } catch (error) {
      this.end(new MusterError("internal", `could not handle a message: ${describeError(error)}`));
    }
  }
}

export function lost(message: string): MusterError {
  return new MusterError("unavailable", message);
}
