import { existsSync } from "node:fs";
import { openDocument } from "../../contract/signed_document.ts";
import { MusterError } from "../../lib/errors.ts";
import { untilAborted } from "../../lib/shutdown.ts";
import type { Line } from "../../swarm/rpc.ts";
import { ORDERS_DOCUMENT } from "../../contract/swarm_names.ts";
import type { Listening, Member, MemberDeps } from "./member.ts";

export type { Listening } from "./member.ts";

/** Loads the swarm's code only on an envoy that has been sent orders, which most never are. */
export class Swarm {
  readonly #wanted = Promise.withResolvers<void>();
  #member: Promise<Member> | undefined;
  #running = false;

  constructor(private readonly deps: MemberDeps) {
    const { link, credentials, log } = deps;
    let leastSerial = 0;
    link.on("connected", () => leastSerial = 0);
    link.onDocument(ORDERS_DOCUMENT, (document) => {
      const { identity: { envoyId }, trust: { policy_keys: keys } } = credentials;
      const { content } = openDocument(document, {
        kind: ORDERS_DOCUMENT,
        envoyId,
        keys,
        leastSerial,
      });
      leastSerial = document.serial;
      if (!this.#running) return;
      this.#load().then((member) => member.take(content))
        .catch((error) => log.error("could not take the swarm's orders", { error }));
    });
  }

  async run(listening: Listening, signal: AbortSignal): Promise<void> {
    this.#running = true;
    if (existsSync(this.deps.state.at("swarm-orders.json"))) this.#load().catch(() => {});
    await Promise.race([this.#wanted.promise, untilAborted(signal)]);
    await this.#member?.then((member) => member.run(listening, signal))
      .catch((error) => this.deps.log.error("the swarm has stopped", { error }));
  }

  reconsider(): void {
    this.#member?.then((member) => member.reconsider(), () => {});
  }

  /** A connection to the node, for a resource. */
  async line(signal: AbortSignal): Promise<Line> {
    if (this.#member) return (await this.#member).line(signal);
    throw new MusterError("unavailable", "the swarm is off on this host", {
      hint: "It takes swarm.enabled, swarm.curator.enabled and a running envoy.",
    });
  }

  #load(): Promise<Member> {
    this.#member ??= import("./member.ts").then(({ Member }) => new Member(this.deps));
    this.#wanted.resolve();
    return this.#member;
  }
}
