/**
 * How peers know each other by their pinned keys. Each request carries the caller's signature. The
 * answer to a greeting is signed too, and names the CA under which all else is then fetched.
 */
import { Buffer } from "node:buffer";
import { call, type InputOf } from "../../../client/call.ts";
import { type PeerRole, peersApi, type Standing, standing } from "../../../contract/peers.ts";
import type { ResponseOf, Route } from "../../../contract/route.ts";
import { hostOf } from "../../../lib/address.ts";
import type { Clock } from "../../../lib/clock.ts";
import { formatDuration } from "../../../lib/duration.ts";
import { hasStatus, MusterError, STATUS } from "../../../lib/errors.ts";
import { randomToken, type Signer, Verifier } from "../../../lib/signing.ts";
import type { Settings } from "../../platform/settings/schema.ts";

export type PeerEntry = Settings["peers"]["servers"][number];
export type Ask = <R extends Route>(route: R, input: InputOf<R>) => Promise<ResponseOf<R>>;

const REQUEST = "muster.peer.request.v1";
const GREETING = "muster.peer.greeting.v1";
const TOKEN = /^peer\.([0-9a-f]{64})\.(\d{1,15})\.([0-9a-f]{128})$/;

interface Deps {
  signer: Signer;
  settings: Pick<Settings, "peers" | "tuning">;
  clock: Clock;
}

export class Channel {
  constructor(private readonly deps: Deps) {}

  /** The peer that signed a request for this route of this server, just now. */
  callerOf(bearer: string | undefined, { path }: Route): PeerEntry | undefined {
    const { signer, settings, clock } = this.deps;
    const [, key, time, signature] = TOKEN.exec(bearer ?? "") ?? [];
    const entry = settings.peers.servers.find(({ pubkey }) => pubkey === key);
    const signed = text(signer.publicKey, path, time!);
    if (!entry || !new Verifier(key!).verify(REQUEST, signed, Buffer.from(signature!, "hex"))) {
      return undefined;
    }
    const offset = Math.abs(clock() - Number(time));
    if (offset <= settings.tuning.signature_window) return entry;
    throw new MusterError(
      "forbidden",
      `the two servers' clocks differ by ${formatDuration(offset)}`,
      {
        hint: "Set the one that is wrong.",
      },
    );
  }

  answerGreeting(own: Standing, nonce: string): ResponseOf<typeof peersApi.greetPeer> {
    const said = JSON.stringify(own);
    const signature = this.deps.signer.sign(GREETING, text(nonce, said));
    return { standing: said, signature: Buffer.from(signature).toString("hex") };
  }

  /** Nothing secret crosses here, and only what the pinned key signed for this nonce is believed. */
  async greet(entry: PeerEntry, role: PeerRole, signal: AbortSignal): Promise<Standing> {
    const [route, nonce] = [peersApi.greetPeer, randomToken()];
    const connection = { url: entry.addr, token: this.#tokenFor(entry, route), unverified: true };
    const answer = await call(connection, route, { nonce, role, signal }).catch((error) => {
      if (!hasStatus(error, STATUS.unauthenticated)) throw error;
      throw new MusterError("forbidden", `${entry.addr} does not accept this server's signature`, {
        hint: 'Each must have in peers.servers what "muster peer key" prints on the other.',
      });
    });
    const signature = Buffer.from(String(answer.signature), "hex");
    if (new Verifier(entry.pubkey).verify(GREETING, text(nonce, answer.standing), signature)) {
      return standing.parse(JSON.parse(answer.standing));
    }
    throw new MusterError("forbidden", `${entry.addr} does not hold the key pinned for it`);
  }

  /** For requests over TLS, verified as that greeting said. */
  to(entry: PeerEntry, { ca, addresses }: Standing): Ask {
    const serverName = hostOf(new URL(addresses.api));
    return (route, input) =>
      call({ url: entry.addr, ca, serverName, token: this.#tokenFor(entry, route) }, route, input);
  }

  /** It is good for one route of one server, so a greeting's cannot be used to fetch anything. */
  #tokenFor({ pubkey }: PeerEntry, { path }: Route): string {
    const { signer, clock } = this.deps;
    const time = String(clock());
    const signature = Buffer.from(signer.sign(REQUEST, text(pubkey, path, time))).toString("hex");
    return `peer.${signer.publicKey}.${time}.${signature}`;
  }
}

function text(...parts: string[]): Uint8Array {
  return Buffer.from(JSON.stringify(parts));
}
