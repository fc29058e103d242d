/**
 * The baseline for a check-in: a bare gRPC echo over mutual TLS that verifies one signature a
 * message. `echo.ts server FOLDER PORT`, or `echo.ts client FOLDER PORT INTERVAL_MS`.
 */
import { Buffer } from "node:buffer";
import { createPrivateKey, randomBytes, sign, verify, X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as grpc from "@grpc/grpc-js";
import { AGENT_METHODS, unchanged } from "../../src/contract/agent_service.ts";
import type { Identity } from "../../src/envoy/state/folder.ts";
import { jitter } from "../../src/lib/timers.ts";
import { rampUp } from "../simulator/mod.ts";

/** About what a check-in has beside its signature. */
const BODY_BYTES = 160;

const [role, folder, port, intervalMs] = Deno.args;
const read = (name: string): Buffer => readFileSync(join(folder!, name));

function serve(): void {
  let [streams, messages] = [0, 0];
  const server = new grpc.Server({ "grpc.enable_channelz": 0 });
  server.addService({ connect: AGENT_METHODS.connect }, {
    connect(call: grpc.ServerDuplexStream<Buffer, Buffer>): void {
      const { publicKey } = new X509Certificate(call.getAuthContext().sslPeerCertificate!.raw);
      streams++;
      call.on("data", (bytes: Buffer) => {
        if (!verify(null, bytes.subarray(64), publicKey, bytes.subarray(0, 64))) Deno.exit(1);
        messages++;
        call.write(bytes);
      });
    },
  });
  const identity = { cert_chain: read("tls/cert"), private_key: read("tls/key") };
  const credentials = grpc.ServerCredentials.createSsl(read("tls/ca"), [identity], true);
  const report = (): void => console.log(JSON.stringify({ streams, messages }));
  server.bindAsync(`127.0.0.1:${port}`, credentials, report);
  Deno.addSignalListener("SIGUSR2", report);
}

function dial({ key, certificate }: Identity): void {
  const tls = grpc.credentials.createSsl(
    read("tls/ca"),
    Buffer.from(key),
    Buffer.from(certificate),
  );
  const client = new grpc.Client(`127.0.0.1:${port}`, tls, {
    "grpc.ssl_target_name_override": "localhost",
    "grpc.use_local_subchannel_pool": 1,
    "grpc.enable_channelz": 0,
    "grpc.enable_retries": 0,
    "grpc.enable_http_proxy": 0,
  });
  const stream = client.makeBidiStreamRequest(AGENT_METHODS.connect.path, unchanged, unchanged);
  const body = randomBytes(BODY_BYTES);
  const message = Buffer.concat([sign(null, body, createPrivateKey(key)), body]);
  const send = (): void => {
    stream.write(message);
    setTimeout(send, jitter(Number(intervalMs), 20));
  };
  stream.resume();
  send();
}

if (role === "server") serve();
else await rampUp<Identity>(JSON.parse(read("identities.json").toString()), dial);
