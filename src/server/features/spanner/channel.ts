/**
 * How bolts call each other: over TLS under the CA on the other's card, with a signature that is
 * good once, for one route of one bolt, within `tuning.signature_window`.
 */
import { randomBytes } from "node:crypto";
import { call, type InputOf } from "../../../client/call.ts";
import type { ResponseOf, Route } from "../../../contract/route.ts";
import { BOLT_HEADER } from "../../../contract/spanner_exchange.ts";
import type { Clock } from "../../../lib/clock.ts";
import { formatDuration, SECOND } from "../../../lib/duration.ts";
import { hasStatus, MusterError, STATUS } from "../../../lib/errors.ts";
import type { Actor } from "../../platform/caller.ts";
import { type Arrival, type Context, handle, type Handler } from "../../platform/http/handler.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Membership } from "./roster/membership.ts";
import type { Bolt } from "./roster/roster.ts";
import { isSignedBy, signed } from "./signatures.ts";

interface Deps {
  membership: Membership;
  settings: Pick<Settings, "tuning">;
  /** Aborts when the server stops. */
  stopping: AbortSignal;
  clock: Clock;
}

type BoltRoute = Route & { access: { admits: "bolt signature" } };

const TOKEN = /^([0-9a-f]{64})\.(\d{1,15})\.([0-9a-f]{32})\.([0-9a-f]{128})$/;
const USUAL_MS = 20 * SECOND;

/** An admin of another bolt, or that bolt itself, as this one's audit chain names them. */
export function actorAt({ bolt_id }: Bolt, { caller }: Arrival, admin?: string): Actor {
  return { name: admin ? `bolt:${bolt_id}/${admin}` : `bolt:${bolt_id}`, source: caller.source };
}

export class Channel {
  /** Signatures that have been used, oldest first, and until when their time could still pass. */
  readonly #used = new Map<string, number>();
  readonly #believed = new WeakSet<Request>();

  constructor(private readonly deps: Deps) {}

  async ask<R extends Route>(
    bolt: Bolt,
    route: R,
    { withinMs = USUAL_MS, ...input }: InputOf<R> & { withinMs?: number },
  ): Promise<ResponseOf<R>> {
    const { membership: { signer }, stopping, clock } = this.deps;
    const { bolt_id, pubkey: to, address: url, ca } = bolt;
    if (!url) throw new MusterError("unavailable", `the bolt ${bolt_id} has not given its address`);
    const [time, nonce] = [clock(), randomBytes(16).toString("hex")];
    const { signature } = signed(signer, "request", { to, path: route.path, time, nonce });
    const headers = { [BOLT_HEADER]: `${signer.publicKey}.${time}.${nonce}.${signature}` };
    const late = AbortSignal.timeout(withinMs);
    const signal = AbortSignal.any([late, stopping, ...input.signal ? [input.signal] : []]);
    try {
      return await call({ url, ca, headers }, route, { ...input, signal } as InputOf<R>);
    } catch (cause) {
      if (late.aborted) {
        const message = `${url} did not answer within ${formatDuration(withinMs)}`;
        throw new MusterError("unavailable", message, { cause });
      }
      // Passed on, a 401 would tell our own caller that their token is bad.
      if (hasStatus(cause, STATUS.unauthenticated) && !cause.fields.of_host) {
        const message = `the bolt ${bolt_id} does not accept this one: ${cause.message}`;
        throw new MusterError("unavailable", message, { cause });
      }
      if (cause instanceof MusterError) throw cause;
      throw new MusterError("unavailable", `the answer of ${url} broke off`, { cause });
    }
  }

  /** Answers a route that only live bolts may call. */
  serve<R extends BoltRoute>(
    route: R,
    respond: (context: Context<R>, from: Bolt) => ReturnType<Parameters<typeof handle<R>>[1]>,
  ): Handler {
    const from = (arrival: Arrival): Bolt | undefined => this.callerOf(arrival, route);
    // Judged again after the body, which may have been long on its way.
    const answer = (context: Context<Route>): unknown =>
      respond(context as Context<R>, from(context)!);
    return { route, respond: answer, admits: (arrival) => from(arrival) !== undefined };
  }

  /** The bolt that signed a request for this route of this server, just now. */
  callerOf({ request }: Arrival, { path }: Route, { removed = false } = {}): Bolt | undefined {
    const { membership, settings, clock } = this.deps;
    const [, key, time, nonce, signature] = TOKEN.exec(request.headers.get(BOLT_HEADER) ?? "") ??
      [];
    if (!key) return undefined;
    const refuse = (why: string): MusterError => new MusterError("unauthenticated", why);
    const [bolt, to] = [membership.roster.withKey(key), membership.own?.pubkey];
    if (!bolt || !to) throw refuse("the calling bolt is not in its roster");
    const said = { to, path, time: Number(time), nonce, signature: signature! };
    if (!isSignedBy(key, "request", said)) throw refuse("the bolt's signature is wrong");
    if (bolt.status !== "live" && !removed) throw refuse("the calling bolt was removed");
    const offset = Math.abs(clock() - said.time);
    if (offset > settings.tuning.signature_window) {
      throw refuse(`the two bolts' clocks differ by ${formatDuration(offset)}`);
    }
    if (!this.#believed.has(request) && !this.#spend(said)) {
      throw refuse("the bolt's signature has been used before");
    }
    this.#believed.add(request);
    return bolt;
  }

  /** Says whether this is a signature's first use. */
  #spend({ signature, time }: { signature: string; time: number }): boolean {
    const { settings, clock } = this.deps;
    for (const [old, until] of this.#used) {
      if (until >= clock()) break;
      this.#used.delete(old);
    }
    if (this.#used.has(signature)) return false;
    this.#used.set(signature, time + settings.tuning.signature_window);
    return true;
  }
}
