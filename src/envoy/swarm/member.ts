import { isDeepStrictEqual } from "node:util";
import { z } from "zod/v4";
import {
  type NodeState,
  type Orders,
  orders as ordersSchema,
  peersNotice,
  relayQuestion,
  type Report,
  reportNotice,
} from "../../contract/swarm.ts";
import { filesQuestion } from "../../contract/swarm_sync.ts";
import { type Address, hostOf } from "../../lib/address.ts";
import { MINUTE, SECOND } from "../../lib/duration.ts";
import { describeError, MusterError } from "../../lib/errors.ts";
import type { JsonFile } from "../../lib/json_file.ts";
import type { Log, LogLevel } from "../../lib/log.ts";
import { generateSigningKey, Signer } from "../../lib/signing.ts";
import { clip } from "../../lib/text.ts";
import { backoff, Bell, sleep } from "../../lib/timers.ts";
import type { Policy } from "../../policy/policy.ts";
import type { Line } from "../../swarm/rpc.ts";
import type { Link } from "../link/link.ts";
import { answerQuestions } from "../link/questions.ts";
import type { Credentials } from "../state/credentials.ts";
import type { StateFolder } from "../state/folder.ts";
import { Doors, doorsFolder } from "./doors.ts";
import { tendGitback } from "./gitback_chores.ts";
import { guestsOf, ownUser, scrubFormerPosters } from "./guests.ts";
import { keepersFor, runKeepers, type Wanted } from "./keepers.ts";
import { NodeProcess } from "./node_process.ts";
import { Placement } from "./placement.ts";
import { type Briefing, forEnvoy, type Home } from "./verbs.ts";

export interface MemberDeps {
  state: StateFolder;
  credentials: Credentials;
  link: Link;
  policy(): Policy | undefined;
  /** Why the host may not be changed now, if it may not. */
  hold(): string | undefined;
  log: Log;
}

export interface Listening {
  listen: Address;
  logLevel: LogLevel;
}

const RESTART = { firstMs: SECOND, longestMs: MINUTE };
const ABSENT: NodeState = {
  listening: null,
  storeBytes: 0,
  deliveries: [],
  puddles: [],
  artifacts: [],
  projects: [],
  folders: [],
};

/** The envoy's part in the swarm: it runs the node while the orders say so, and speaks for it. */
export class Member {
  readonly #file: JsonFile<Orders>;
  readonly #key: string;
  readonly #publicKey: string;
  readonly #placement: Placement;
  readonly #bells = {
    node: new Bell(),
    placing: new Bell(),
    gitback: new Bell(),
    keepers: new Bell(),
  };
  #orders: Orders | undefined;
  #node: NodeProcess | undefined;
  #nodeState = ABSENT;
  /** They outlast a node, so that its restart does not lock people's lockboxes. */
  #homes: Home[] = [];
  #problem = "";
  #told: Report | undefined;

  constructor(private readonly deps: MemberDeps) {
    const { state, link, credentials } = deps;
    this.#file = state.file("swarm-orders.json", ordersSchema);
    this.#orders = this.#file.readIfSound();
    const keyFile = state.file("swarm-key.json", z.string());
    if (!keyFile.readIfSound()) keyFile.write(generateSigningKey());
    this.#key = keyFile.read()!;
    this.#publicKey = new Signer(this.#key).publicKey;
    this.#placement = new Placement(state, state.at("swarm/blobs"));
    link.on("connected", () => {
      this.#told = undefined;
      this.#tell();
    });
    link.onNotice(peersNotice, ({ version }) => {
      this.#orders &&= { ...this.#orders, peersVersion: version };
      this.#bells.node.ring();
    });
    answerQuestions(
      { link, credentials, mask: (text) => text },
      relayQuestion,
      (blob) => this.#requireNode().pool.call(forEnvoy.upload, blob),
    );
    answerQuestions(
      { link, credentials, mask: (text) => text },
      filesQuestion,
      (wanted) => this.#requireNode().pool.call(forEnvoy.files, wanted),
    );
  }

  take(content: unknown): void {
    const orders = this.#orders = ordersSchema.parse(content);
    this.reconsider();
    this.#file.write(orders);
  }

  /** The policy, the host's users or a hold may have changed. */
  reconsider(): void {
    Object.values(this.#bells).forEach((bell) => bell.ring());
  }

  /** A connection to the node, which may be just starting. */
  async line(signal: AbortSignal): Promise<Line> {
    const starting = (): boolean =>
      Boolean(this.#orders?.open.length) && !this.#node && !this.#problem;
    for (let waited = 0; starting() && waited < MINUTE && !signal.aborted; waited += 100) {
      await sleep(100, signal);
    }
    return await this.#requireNode().line();
  }

  async run(listening: Listening, signal: AbortSignal): Promise<void> {
    const { state, policy, log } = this.deps;
    const isOpen = (): boolean => Boolean(this.#node && this.#orders?.open.includes("gitback"));
    const wanted = (): Wanted[] => keepersFor(this.#homes, this.#orders?.open ?? [], policy());
    await Promise.all([
      this.#keepNode(listening, signal),
      this.#keepPlacing(signal),
      tendGitback({ state, policy, log, isOpen, bell: this.#bells.gitback }, signal),
      runKeepers({ state, log, wanted, bell: this.#bells.keepers }, signal),
    ]);
  }

  /** What the node must be started with, if it is to run. */
  get #tls(): Orders["tls"] {
    const { open = [], tls = null } = this.#orders ?? {};
    return open.length > 0 && tls?.key === this.#publicKey ? tls : null;
  }

  async #keepNode(listening: Listening, signal: AbortSignal): Promise<void> {
    for (let failures = 0; !signal.aborted;) {
      const began = performance.now();
      try {
        if (this.#tls) await this.#host(listening, signal);
        this.#problem = "";
        if (!this.#tls) await this.#bells.node.wait(Infinity, signal);
      } catch (error) {
        const problem = clip(`the swarm's process is not running: ${describeError(error)}`, 900);
        if (problem !== this.#problem) this.deps.log.error(this.#problem = problem);
        this.#tell();
        if (performance.now() - began > MINUTE) failures = 0;
        await sleep(backoff(failures++, RESTART), signal);
      }
    }
  }

  /** Runs one node, until it is no longer wanted. Throws if it ends before that. */
  async #host({ listen, logLevel }: Listening, signal: AbortSignal): Promise<void> {
    const { state, credentials: { identity: { envoyId, hostname } }, policy } = this.deps;
    if (Deno.build.os === "windows") throw new Error("the swarm does not run on Windows");
    const tls = this.#tls!;
    let briefing = this.#briefing();
    await using node = await NodeProcess.start({
      ...{ envoyId, hostname, listen, logLevel, briefing },
      folder: state.at("swarm"),
      socket: state.at("swarm.sock"),
      tls: { key: this.#key, cert: tls.certificate, ca: tls.ca },
    });
    using doors = new Doors(doorsFolder(state.path), (caller) => node.connect(caller));
    await doors.admit(await guestsOf(policy()));
    [this.#node, this.#problem] = [node, ""];
    this.#bells.gitback.ring();
    let failure: string | undefined;
    void Promise.race([node.ended, this.#watch(node)]).then((why) => {
      failure = why;
      this.#bells.node.ring();
    });
    try {
      while (!signal.aborted && isDeepStrictEqual(this.#tls, tls)) {
        if (failure) throw new Error(failure);
        await doors.admit(await guestsOf(policy()));
        if (!isDeepStrictEqual(briefing, briefing = this.#briefing())) {
          await node.pool.call(forEnvoy.brief, briefing, { timeoutMs: MINUTE });
        }
        await this.#bells.node.wait(Infinity, signal);
      }
    } finally {
      [this.#node, this.#nodeState] = [undefined, ABSENT];
      if (!signal.aborted) this.#tell();
    }
  }

  /** Passes on the node's state for as long as it gives one, and then says why it does not. */
  async #watch(node: NodeProcess): Promise<string> {
    try {
      for (let revision = 0, state, homes;;) {
        ({ revision, state, homes } = await node.pool.call(forEnvoy.watch, { after: revision }));
        [this.#nodeState, this.#homes] = [state, homes];
        this.#bells.keepers.ring();
        this.#bells.placing.ring();
        this.#tell();
      }
    } catch (error) {
      await sleep(SECOND / 2);
      return describeError(error);
    }
  }

  async #keepPlacing(signal: AbortSignal): Promise<void> {
    const { state, policy, hold, log } = this.deps;
    for (
      let scrubbedFor: Policy | undefined;
      !signal.aborted;
      await this.#bells.placing.wait(MINUTE, signal)
    ) {
      this.#tell();
      if (!this.#orders || hold()) continue;
      await this.#placement.evict(this.#orders);
      const arrived = this.#nodeState.deliveries.filter((own) => own.state === "complete");
      const digests = new Set(arrived.map(({ sha256 }) => sha256));
      if (this.#node) await this.#placement.place(this.#orders.casts, digests, this.#node.pool);
      this.#tell();
      if (scrubbedFor === (scrubbedFor = policy()) || !scrubbedFor || Deno.uid() !== 0) continue;
      await scrubFormerPosters(state, scrubbedFor)
        .catch((error) => log.warn("could not remove a user's poolq state", { error }));
    }
  }

  #briefing(): Briefing {
    const { credentials: { trust, identity: { enrolledVia } }, policy } = this.deps;
    const ca = trust.cas.join("\n");
    const servers = trust.servers.map(({ api }) => ({
      url: api,
      serverName: hostOf(new URL(api)),
      ca,
    }));
    // The server's own name may not resolve here.
    const via = enrolledVia.host.includes(":") ? `[${enrolledVia.host}]` : enrolledVia.host;
    const url = `https://${via}:${new URL(servers[0]!.url).port || 443}`;
    if (url !== servers[0]!.url) servers.push({ ...servers[0]!, url });
    const users = policy()?.users?.filter(({ swarm }) => swarm?.includes("puddle")) ?? [];
    const puddleUsers = [ownUser(), ...users.map(({ name }) => name)];
    return { orders: this.#orders!, servers, puddleUsers };
  }

  #requireNode(): NodeProcess {
    if (this.#node) return this.#node;
    throw new MusterError("unavailable", this.#problem || "the swarm is off on this host");
  }

  #tell(): void {
    const { link, hold } = this.deps;
    if (!this.#orders || !link.connected) return;
    const deliveries = this.#placement.deliveries(
      this.#orders,
      this.#nodeState.deliveries,
      hold() ?? "",
    );
    const report = { ...this.#nodeState, deliveries, key: this.#publicKey, problem: this.#problem };
    if (!isDeepStrictEqual(report, this.#told)) link.notify(reportNotice, this.#told = report);
  }
}
