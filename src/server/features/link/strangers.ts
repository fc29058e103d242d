/** Streams whose certificate is not that of the envoy which speaks on them. */
import type { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import {
  encode,
  openEnvoyMessage,
  peekAtEnvoyMessage,
  streamPurpose,
} from "../../../contract/agent_service.ts";
import { ServerMessageSchema } from "../../../contract/gen/agent_pb.ts";
import { SECOND } from "../../../lib/duration.ts";
import { Verifier } from "../../../lib/signing.ts";
import { settlesWithin } from "../../../lib/timers.ts";
import type { DuplexCall } from "../../platform/grpc_host.ts";
import type { Envoy, Registry } from "../envoys/mod.ts";
import { Disbelief } from "./disbelief.ts";

const HELLO_MS = 2 * SECOND;

export function unpinned(): Disbelief {
  return new Disbelief(
    "cert_pin_mismatch",
    "this certificate's key is not pinned to any envoy",
    'Enrol the host again with "muster-envoy enroll --force".',
  );
}

export function proxied({ hostname }: Envoy): Disbelief {
  return new Disbelief(
    "cert_pin_mismatch",
    `the signature of ${hostname} came under a certificate that is not its own`,
    "A proxy or load balancer before the server must pass TLS through, and not end it.",
  );
}

/** The envoy that a hello names, if that envoy did sign it for this stream. */
export function signerOf(bytes: Uint8Array, purpose: string, envoys: Registry): Envoy | undefined {
  try {
    const { kind } = peekAtEnvoyMessage(bytes);
    if (kind.case !== "hello") return undefined;
    const named = envoys.require(kind.value.envoyId);
    return openEnvoyMessage(new Verifier(named.publicKey), purpose, bytes) && named;
  } catch {
    return undefined;
  }
}

/** Hears out a stream that will be refused in any case, to tell a proxy from a mere stranger. */
export async function whoSpeaksOn(call: DuplexCall, envoys: Registry): Promise<Envoy | undefined> {
  const nonce = randomBytes(16);
  const hello = new Promise<Buffer>((resolve) => call.once("data", resolve));
  call.write(encode(ServerMessageSchema, { kind: { case: "challenge", value: { nonce } } }));
  if (!await settlesWithin(hello, HELLO_MS)) return undefined;
  return signerOf(await hello, streamPurpose(nonce), envoys);
}
