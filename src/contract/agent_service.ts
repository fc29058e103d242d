/** The gRPC service of `proto/agent.proto`, and what both ends must agree on beside it. */
import { Buffer } from "node:buffer";
import {
  create,
  type DescMessage,
  type DescMethod,
  fromBinary,
  type MessageInitShape,
  toBinary,
} from "@bufbuild/protobuf";
import { MIB } from "../lib/bytes.ts";
import { STATUS } from "../lib/errors.ts";
import type { Signer, Verifier } from "../lib/signing.ts";
import {
  Agent,
  type EnvoyBody,
  EnvoyBodySchema,
  EnvoyMessageSchema,
  type ServerMessageSchema,
} from "./gen/agent_pb.ts";

/** The largest message that a server takes from an envoy. */
export const ENVOY_MESSAGE_LIMIT = 16 * MIB;

export type EnvoyBodyInit = MessageInitShape<typeof EnvoyBodySchema>;
export type EnvoyKind = NonNullable<EnvoyBodyInit["kind"]>;
export type ServerKind = NonNullable<MessageInitShape<typeof ServerMessageSchema>["kind"]>;

/** A method whose messages cross gRPC as bytes, so that one can be encoded once and sent often. */
export interface ByteMethod {
  path: string;
  requestStream: boolean;
  responseStream: boolean;
  requestSerialize(bytes: Buffer): Buffer;
  requestDeserialize(bytes: Buffer): Buffer;
  responseSerialize(bytes: Buffer): Buffer;
  responseDeserialize(bytes: Buffer): Buffer;
}

export function unchanged(bytes: Buffer): Buffer {
  return bytes;
}

function byteMethod({ name, methodKind }: DescMethod): ByteMethod {
  return {
    path: `/${Agent.typeName}/${name}`,
    requestStream: methodKind === "bidi_streaming" || methodKind === "client_streaming",
    responseStream: methodKind === "bidi_streaming" || methodKind === "server_streaming",
    requestSerialize: unchanged,
    requestDeserialize: unchanged,
    responseSerialize: unchanged,
    responseDeserialize: unchanged,
  };
}

export const AGENT_METHODS = {
  connect: byteMethod(Agent.method.connect),
  fetchContent: byteMethod(Agent.method.fetchContent),
  tunnel: byteMethod(Agent.method.tunnel),
};

export function encode<Desc extends DescMessage>(
  schema: Desc,
  message: MessageInitShape<Desc>,
): Buffer {
  const bytes = toBinary(schema, create(schema, message));
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** What an envoy's signatures on one stream are for. It binds them to that stream's challenge. */
export function streamPurpose(nonce: Uint8Array): string {
  return `muster.stream.v1:${Buffer.from(nonce).toString("hex")}`;
}

export function sealEnvoyMessage(signer: Signer, purpose: string, message: EnvoyBodyInit): Buffer {
  const body = encode(EnvoyBodySchema, message);
  return encode(EnvoyMessageSchema, { body, signature: signer.sign(purpose, body) });
}

/** The body of an envoy's message, or `undefined` when its signature is wrong. */
export function openEnvoyMessage(
  verifier: Verifier,
  purpose: string,
  bytes: Uint8Array,
): EnvoyBody | undefined {
  const { body, signature } = fromBinary(EnvoyMessageSchema, bytes);
  return verifier.verify(purpose, body, signature) ? fromBinary(EnvoyBodySchema, body) : undefined;
}

/** The body of an envoy's message, with its signature unchecked. */
export function peekAtEnvoyMessage(bytes: Uint8Array): EnvoyBody {
  return fromBinary(EnvoyBodySchema, fromBinary(EnvoyMessageSchema, bytes).body);
}

/** The gRPC code for each of our statuses. */
const GRPC_CODES = new Map<number, number>([
  [STATUS.invalid, 3],
  [STATUS.notFound, 5],
  [STATUS.conflict, 6],
  [STATUS.forbidden, 7],
  [STATUS.overloaded, 8],
  [STATUS.gone, 9],
  [STATUS.tooLarge, 11],
  [STATUS.internal, 13],
  [STATUS.unavailable, 14],
  [STATUS.unauthenticated, 16],
]);

export function grpcCodeOf(status: number): number {
  return GRPC_CODES.get(status) ?? GRPC_CODES.get(STATUS.internal)!;
}

export function statusOfGrpcCode(code: number): number {
  return [...GRPC_CODES].find(([, own]) => own === code)?.[0] ?? STATUS.unavailable;
}
