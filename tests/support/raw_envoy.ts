import { fromBinary } from "@bufbuild/protobuf";
import { sealEnvoyMessage, streamPurpose } from "../../src/contract/agent_service.ts";
import { ServerMessageSchema } from "../../src/contract/gen/agent_pb.ts";
import { Channel } from "../../src/envoy/link/channel.ts";
import { Credentials } from "../../src/envoy/state/credentials.ts";
import { StateFolder } from "../../src/envoy/state/folder.ts";
import { Signer } from "../../src/lib/signing.ts";
import { until } from "./mod.ts";

export function identityOf(envoy) {
  return new StateFolder(envoy.stateDir).requireIdentity();
}

/** Speaks the agent protocol by hand, to send what a sound envoy never would. */
export class RawEnvoy {
  received = [];
  failure;
  #counter = 0;

  constructor(server, identity) {
    this.identity = identity;
    this.channel = new Channel(`127.0.0.1:${server.grpcPort}`, new Credentials(identity, () => {}));
    this.stream = this.channel.connect();
    this.stream.on(
      "data",
      (bytes) => this.received.push(fromBinary(ServerMessageSchema, bytes).kind),
    );
    this.stream.on("error", (error) => this.failure = this.channel.explain(error));
  }

  async next(kind) {
    const found = await until(
      `a ${kind} comes`,
      () => this.received.find((m) => m.case === kind) ?? this.failure,
    );
    if (found === this.failure) throw found;
    this.received.splice(this.received.indexOf(found), 1);
    return found.value;
  }

  refusal() {
    return until("the stream is refused", () => this.failure);
  }

  /** Gives the bytes that it sent. */
  send(kind, value, { key = this.identity.key, sentAt = Date.now() } = {}) {
    const body = { counter: ++this.#counter, sentAt, kind: { case: kind, value } };
    const bytes = sealEnvoyMessage(new Signer(key), this.purpose, body);
    this.stream.write(bytes);
    return bytes;
  }

  async challenged() {
    this.purpose = streamPurpose((await this.next("challenge")).nonce);
  }

  async greet() {
    await this.challenged();
    const hello = this.send("hello", { envoyId: this.identity.envoyId });
    await this.next("welcome");
    return hello;
  }

  [Symbol.dispose]() {
    this.channel[Symbol.dispose]();
  }
}
