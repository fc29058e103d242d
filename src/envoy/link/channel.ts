import { Buffer } from "node:buffer";
import { isIP } from "node:net";
import { checkServerIdentity } from "node:tls";
import { fromBinary } from "@bufbuild/protobuf";
import * as grpc from "@grpc/grpc-js";
import {
  AGENT_METHODS,
  encode,
  statusOfGrpcCode,
  unchanged,
} from "../../contract/agent_service.ts";
import { ContentChunkSchema, ContentRequestSchema } from "../../contract/gen/agent_pb.ts";
import { parseAddress } from "../../lib/address.ts";
import { timestamp } from "../../lib/clock.ts";
import { describeError, MusterError } from "../../lib/errors.ts";
import { guardHttp2Sessions } from "../../lib/http2_guard.ts";
import type { Credentials } from "../state/credentials.ts";

export type Stream = grpc.ClientDuplexStream<Buffer, Buffer>;

/** One mutual-TLS connection to a server. */
export class Channel implements Disposable {
  readonly #client: grpc.Client;
  readonly #calls = new Set<{ cancel(): void }>();

  constructor(readonly address: string, { identity, trust }: Credentials) {
    const host = parseAddress(address)?.host ?? address;
    const tls = grpc.credentials.createSsl(
      Buffer.from(trust.cas.join("\n")),
      Buffer.from(identity.key),
      Buffer.from(identity.certificate),
      { checkServerIdentity: (_name, certificate) => checkServerIdentity(host, certificate) },
    );
    guardHttp2Sessions();
    grpc.setLogVerbosity(grpc.logVerbosity.NONE);
    this.#client = new grpc.Client(`dns:${address}`, tls, {
      // TLS cannot send an address as the server's name. The check above uses the real one.
      ...isIP(host) ? { "grpc.ssl_target_name_override": "muster" } : {},
      "grpc.use_local_subchannel_pool": 1,
      "grpc.service_config_disable_resolution": 1,
      "grpc.enable_channelz": 0,
      "grpc.enable_retries": 0,
      "grpc.enable_http_proxy": 0,
      "grpc.max_receive_message_length": -1,
    });
  }

  connect(): Stream {
    const { path } = AGENT_METHODS.connect;
    return this.#tracked(this.#client.makeBidiStreamRequest(path, unchanged, unchanged));
  }

  tunnel(): Stream {
    const { path } = AGENT_METHODS.tunnel;
    const call = this.#tracked(this.#client.makeBidiStreamRequest(path, unchanged, unchanged));
    return call.on("status", () => this.#calls.delete(call));
  }

  async *fetchContent(sha256: string): AsyncGenerator<Uint8Array> {
    const { path } = AGENT_METHODS.fetchContent;
    const request = encode(ContentRequestSchema, { sha256 });
    const call = this.#tracked(
      this.#client.makeServerStreamRequest(path, unchanged, unchanged, request),
    );
    try {
      for await (const bytes of call) yield fromBinary(ContentChunkSchema, bytes).data;
    } catch (error) {
      throw this.explain(error);
    } finally {
      call.cancel();
      this.#calls.delete(call);
    }
  }

  /** A gRPC failure as one of our errors. */
  explain(error: unknown): MusterError {
    const { code = grpc.status.UNAVAILABLE, details = describeError(error) } = error as Partial<
      grpc.ServiceError
    >;
    const cause = /^No connection established\. Last error: (?:Error: )?(.*?)(?: \(\d{4}-.*)?$/s
      .exec(details)?.[1];
    if (cause === undefined) {
      const ours = code !== grpc.status.CANCELLED &&
        !/^(Received RST|Connection dropped)/.test(details);
      if (ours) return new MusterError(statusOfGrpcCode(code), details);
      return new MusterError("unavailable", `the connection to ${this.address} was lost`);
    }
    return new MusterError("unavailable", `cannot reach ${this.address}: ${cause}`, {
      hint: adviceOn(cause),
    });
  }

  [Symbol.dispose](): void {
    for (const call of this.#calls) call.cancel();
    this.#client.close();
  }

  #tracked<Call extends Stream | grpc.ClientReadableStream<Buffer>>(call: Call): Call {
    this.#calls.add(call);
    // Cancelling a call raises an error that nobody may be waiting for any more.
    call.on("error", () => {});
    return call;
  }
}

function adviceOn(cause: string): string | undefined {
  if (/expired|not ?(yet )?valid ?(yet)?\b/i.test(cause)) {
    return `A certificate is outside its dates. This host's clock says ${timestamp(Date.now())}.`;
  }
  if (/alert/i.test(cause)) {
    return "The server refuses this envoy's certificate, as foreign or expired. Enrol it again.";
  }
  // Under TLS 1.3 a refused certificate can look like this, when the hang-up overtakes the alert.
  if (/EPIPE|ECONNRESET|^Failed to connect/.test(cause)) {
    return "If this goes on, the server refuses this envoy's certificate. Enrol it again.";
  }
  if (/certificate|verify/i.test(cause)) {
    return "That server's certificate is not from this fleet's CA, or is for another name.";
  }
}
