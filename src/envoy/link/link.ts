import type { Directives } from "../../contract/envoys.ts";
import { MOVE_DOCUMENT } from "../../contract/moves.ts";
import type { SignedDocument } from "../../contract/signed_document.ts";
import type { NoticeKind } from "../../contract/stream_kinds.ts";
import { TRUST_DOCUMENT } from "../../contract/trust_bundle.ts";
import type { Clock } from "../../lib/clock.ts";
import { MINUTE, SECOND } from "../../lib/duration.ts";
import { describeError, type MusterError, STATUS } from "../../lib/errors.ts";
import type { Log } from "../../lib/log.ts";
import { Signer } from "../../lib/signing.ts";
import { backoff, Bell, jitter, sleep } from "../../lib/timers.ts";
import { VERSION } from "../../lib/version.ts";
import type { Credentials } from "../state/credentials.ts";
import type { PendingResult, ResultQueue } from "../state/outbox.ts";
import { Channel, type Stream } from "./channel.ts";
import { Connection, type Incoming, lost } from "./connection.ts";
import { MoveInquiry } from "./moves.ts";

export interface LinkDeps {
  credentials: Credentials;
  outbox: ResultQueue;
  timings(): Pick<Directives, "checkInMs" | "jitterPercent" | "answerMs">;
  checkIn(): { policyHash: string; lookupsHash: string; traitsHash: string; lastRunAt: number };
  clock: Clock;
  log: Log;
}

/** What a {@link Link} tells its listeners. */
interface Events {
  connected: () => void;
  /** A check-in was answered, and whatever it made the server send has been handled. */
  answered: () => void;
  /** A stream ended, or could not be opened. */
  lost: (reason: MusterError) => void;
}

/** For a server that is away or busy, and for one that has said no. */
const RETRY = { firstMs: 500, longestMs: 15 * SECOND };
const RETRY_REFUSED = { firstMs: 2 * SECOND, longestMs: MINUTE };
/** A stream must last this long before the wait after it is short again. */
const STEADY_MS = 5 * SECOND;
/** A stream may be kept waiting while the server asks after an earlier one. */
const WELCOME_MS = 15 * SECOND;

/** The envoy's end of the agent protocol. It keeps one stream open, and redials when it ends. */
export class Link {
  readonly #signer: Signer;
  readonly #listeners: { [Name in keyof Events]: Events[Name][] } = {
    connected: [],
    answered: [],
    lost: [],
  };
  readonly #onNotice = new Map<string, (json: string) => void>();
  readonly #onDocument = new Map<string, (document: SignedDocument) => void>();
  readonly #checkInBell = new Bell();
  #open: { connection: Connection; channel: Channel } | undefined;
  #inFlight: PendingResult[] = [];
  /** Doubles after each timeout, so that a large policy gets through a slow link in the end. */
  #patience = 1;
  /** When a rate limit allows the next check-in. */
  #notBefore = 0;
  /** Check-ins on this stream. The server answers them in order. */
  #checkIns = { sent: 0, answered: 0 };

  constructor(private readonly deps: LinkDeps) {
    this.#signer = new Signer(deps.credentials.identity.key);
    this.onDocument(TRUST_DOCUMENT, (document) => deps.credentials.acceptBundle(document));
    this.onDocument(MOVE_DOCUMENT, (document) => deps.credentials.acceptMove(document));
  }

  get connected(): boolean {
    return this.#open !== undefined;
  }

  /** Aborts when the present stream ends. */
  get streamEnded(): AbortSignal {
    return this.#open?.connection.signal ?? AbortSignal.abort();
  }

  on<Name extends keyof Events>(event: Name, listener: Events[Name]): void {
    this.#listeners[event].push(listener);
  }

  onNotice<T>({ notice, schema }: NoticeKind<T>, handler: (payload: T) => void): void {
    this.#onNotice.set(notice, (json) => handler(schema.parse(JSON.parse(json))));
  }

  /** `handler` must verify the document, with `openDocument`. */
  onDocument(kind: string, handler: (document: SignedDocument) => void): void {
    this.#onDocument.set(kind, handler);
  }

  /** Does nothing while there is no stream. */
  notify<T>({ notice }: NoticeKind<T>, payload: T): void {
    const value = { kind: notice, json: JSON.stringify(payload) };
    this.#open?.connection.send({ case: "notice", value });
  }

  checkInNow(): void {
    this.#checkInBell.ring();
  }

  /** Checks in, and gives a test of whether that very check-in has been answered. */
  checkInAndFollow(): () => boolean {
    const checkIns = this.#checkIns;
    const earlier = checkIns.sent;
    this.checkInNow();
    return () => checkIns.answered > earlier;
  }

  /** Sends what is in the outbox, unless a batch is already on its way. */
  sendResults(): void {
    if (!this.#open || this.#inFlight.length > 0) return;
    const results = this.#inFlight = this.deps.outbox.batch();
    if (results.length > 0) this.#open.connection.send({ case: "results", value: { results } });
  }

  fetchContent(sha256: string): AsyncIterable<Uint8Array> {
    if (!this.#open) throw lost("the server is not connected");
    return this.#open.channel.fetchContent(sha256);
  }

  /** Another call on the same connection, which ends with it. */
  tunnel(): Stream {
    if (!this.#open) throw lost("the server is not connected");
    return this.#open.channel.tunnel();
  }

  /** Holds a stream until `signal` aborts. Throws only if the envoy has been revoked. */
  async run(signal: AbortSignal): Promise<void> {
    const { credentials, log } = this.deps;
    const inquiry = new MoveInquiry(credentials, log);
    let failures = 0;
    let lastLogged = "";
    for (let turn = 0; !signal.aborted;) {
      const { addresses, era } = credentials;
      const began = performance.now();
      const { reason, welcomed } = await this.#dial(addresses[turn % addresses.length]!, signal);
      if (welcomed) inquiry.wasConnected();
      else if (credentials.era === era && !signal.aborted) await inquiry.askIfDue(signal);
      if (signal.aborted) return;
      if (credentials.era !== era && !welcomed) {
        log.info("moved to another bolt", { server: credentials.addresses[0] });
        turn = failures = 0;
        continue;
      }
      for (const listener of this.#listeners.lost) listener(reason);
      if (reason.status === STATUS.gone) throw reason;

      if (welcomed || describeError(reason) !== lastLogged) {
        log.warn("no stream to the server; trying again", { error: reason });
      }
      lastLogged = describeError(reason);
      if (!welcomed) turn++;
      else if (performance.now() - began > STEADY_MS) failures = 0;
      const away = reason.status === STATUS.unavailable || reason.status === STATUS.overloaded;
      await sleep(backoff(failures++, away ? RETRY : RETRY_REFUSED), signal);
    }
  }

  async #dial(
    address: string,
    signal: AbortSignal,
  ): Promise<{ reason: MusterError; welcomed: boolean }> {
    using channel = new Channel(address, this.deps.credentials);
    const connection: Connection = new Connection({
      channel,
      signer: this.#signer,
      clock: this.deps.clock,
      receive: (message) => this.#receive({ connection, channel }, message),
    });
    connection.expectAnswer(this.deps.timings().answerMs);
    const stop = (): void => connection.end(lost("the envoy is stopping"));
    signal.addEventListener("abort", stop);
    const reason = await connection.ended;
    signal.removeEventListener("abort", stop);

    const welcomed = this.connected;
    if (welcomed && connection.timedOut) this.#patience = Math.min(this.#patience * 2, 32);
    this.#open = undefined;
    this.#inFlight = [];
    return { reason, welcomed };
  }

  #receive(open: { connection: Connection; channel: Channel }, message: Incoming): void {
    const { credentials, outbox, log } = this.deps;
    const { connection, channel } = open;
    switch (message.case) {
      case "challenge": {
        const { envoyId, claims, trust } = credentials.identity;
        const value = { envoyId, claims, agentVersion: VERSION, trustVersion: trust.serial };
        connection.send({ case: "hello", value });
        return connection.expectAnswer(WELCOME_MS);
      }
      case "welcome":
        this.#open = open;
        this.#checkIns = { sent: 0, answered: 0 };
        log.info("connected", { server: channel.address });
        for (const listener of this.#listeners.connected) listener();
        void this.#keepCheckingIn(connection);
        return this.sendResults();
      case "checkInAck":
        this.#checkIns.answered++;
        this.#patience = 1;
        if (message.value.retryAfterMs > 0) this.#holdOff(message.value.retryAfterMs);
        return this.#listeners.answered.forEach((listener) => listener());
      case "resultsCommitted":
        outbox.remove(this.#inFlight.splice(0));
        return this.sendResults();
      case "probe":
        credentials.addClaim(message.value.claim);
        return connection.send({ case: "probeAnswer", value: { claim: message.value.claim } });
      case "notice":
      case "document":
        return this.#dispatch(message);
    }
  }

  /** One feature's bad message is no reason to drop the stream. */
  #dispatch(message: Extract<Incoming, { case: "notice" | "document" }>): void {
    const { kind } = message.value;
    try {
      if (message.case === "notice") this.#onNotice.get(kind)?.(message.value.json);
      else this.#onDocument.get(kind)?.(message.value);
    } catch (error) {
      this.deps.log.error(`ignored a ${message.case} from the server`, { kind, error });
    }
  }

  async #keepCheckingIn(connection: Connection): Promise<void> {
    while (!connection.signal.aborted) {
      const { checkInMs, jitterPercent, answerMs } = this.deps.timings();
      connection.send({ case: "checkIn", value: this.deps.checkIn() });
      this.#checkIns.sent++;
      connection.expectAnswer(answerMs * this.#patience);
      await this.#checkInBell.wait(jitter(checkInMs, jitterPercent), connection.signal);
      const early = this.#notBefore - performance.now();
      if (early > 0) await sleep(early, connection.signal);
    }
  }

  /** Spread, so that all who were told to wait do not come back at one moment. */
  #holdOff(ms: number): void {
    this.#notBefore = performance.now() + ms + Math.random() * this.deps.timings().checkInMs;
  }
}
