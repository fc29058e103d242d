import { Buffer } from "node:buffer";
import { X509Certificate } from "node:crypto";
import type { EventEmitter } from "node:events";
import type { AddressInfo } from "node:net";
import * as grpc from "@grpc/grpc-js";
import { AGENT_METHODS, ENVOY_MESSAGE_LIMIT, grpcCodeOf } from "../../contract/agent_service.ts";
import { plainIp } from "../../lib/address.ts";
import { SECOND } from "../../lib/duration.ts";
import { describeError, type MusterError } from "../../lib/errors.ts";
import { guardHttp2Sessions } from "../../lib/http2_guard.ts";
import { publicKeyHex } from "../../lib/signing.ts";
import { settlesWithin } from "../../lib/timers.ts";
import { listenOn } from "./listen.ts";
import { listenPaced } from "./paced_listener.ts";
import type { Identity } from "./pki/identity.ts";
import type { Settings } from "./settings/schema.ts";

export type DuplexCall = grpc.ServerDuplexStream<Buffer, Buffer>;
export type StreamingCall = grpc.ServerWritableStream<Buffer, unknown>;

export interface GrpcHost {
  port: number;
  /** Until this is called, envoys are refused and dial again. */
  serve(service: Record<keyof typeof AGENT_METHODS, grpc.UntypedHandleCall>): void;
  /** Shows new connections the identity as it now is. Those that are held stay. */
  present(): void;
  close(): Promise<void>;
}

/** Listens for envoys. A connection without a certificate from our authority never gets this far. */
export async function listenGrpc(settings: Settings, identity: Identity): Promise<GrpcHost> {
  guardHttp2Sessions();
  grpc.setLogVerbosity(grpc.logVerbosity.NONE);
  const server = new grpc.Server({
    "grpc.enable_channelz": 0,
    "grpc.keepalive_time_ms": settings.tuning.keepalive_time,
    "grpc.keepalive_timeout_ms": settings.tuning.keepalive_timeout,
    "grpc.max_concurrent_streams": settings.tuning.max_concurrent_streams,
    "grpc.max_receive_message_length": ENVOY_MESSAGE_LIMIT,
  });
  const accepting = (): grpc.ConnectionInjector =>
    server.createConnectionInjector(grpc.ServerCredentials.createSsl(
      Buffer.from(identity.ca),
      [{ cert_chain: Buffer.from(identity.cert), private_key: Buffer.from(identity.key) }],
      true,
    ));
  const address = settings.server.grpc_listen;
  let injector = accepting();
  let serving = false;
  const listener = await listenOn(
    address,
    "server.grpc_listen",
    (host) =>
      listenPaced({ host, port: address.port }, (socket) => injector.injectConnection(socket)),
  );
  return {
    port: (listener.address() as AddressInfo).port,
    serve(service): void {
      if (serving) server.removeService(AGENT_METHODS);
      server.addService(AGENT_METHODS, service);
      serving = true;
    },
    present: () => injector = accepting(),
    async close(): Promise<void> {
      listener.close();
      await settlesWithin(new Promise((resolve) => server.tryShutdown(resolve)), SECOND);
      server.forceShutdown();
    },
  };
}

/** What TLS has proved about the other end of a call. */
export interface Peer {
  ip: string;
  /** In hex. `undefined` unless the certificate has an Ed25519 key. */
  publicKey: string | undefined;
}

export function peerOf(call: DuplexCall | StreamingCall): Peer {
  const raw = call.getAuthContext()?.sslPeerCertificate?.raw;
  return {
    ip: plainIp(call.getPeer().replace(/:\d+$/, "")),
    publicKey: raw && publicKeyHex(new X509Certificate(raw).publicKey),
  };
}

/** Ends a call with one of our errors. */
export function failCall(call: EventEmitter, error: MusterError): void {
  call.emit("error", { code: grpcCodeOf(error.status), details: describeError(error) });
}
