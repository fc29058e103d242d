import { Buffer } from "node:buffer";
import type { IncomingMessage } from "node:http";
import { type Agent, request } from "node:https";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { checkServerIdentity } from "node:tls";
import { hostOf } from "../lib/address.ts";
import { timestamp } from "../lib/clock.ts";
import { formatDuration, MINUTE } from "../lib/duration.ts";
import { errorCode, MusterError } from "../lib/errors.ts";

/** How to reach a server, and as whom. */
export interface Connection {
  url: string;
  token?: string;
  /** Sent with every request. */
  headers?: Record<string, string>;
  /** If given, keeps the cookies that the server sets, and sends them back. */
  cookies?: Map<string, string>;
  /** The only authority to trust, in PEM. Without it the system's are used. */
  ca?: string;
  /** The name to expect in the certificate, where it is not the URL's. */
  serverName?: string;
  /** Only for fetching something public whose digest is then checked. */
  unverified?: boolean;
  /**
   * Keeps connections open, except for uploads. A request on one that turns out to have closed is
   * sent again, whatever its method, so this suits only a caller that can bear a repeat.
   */
  agent?: Agent;
}

export interface Exchange {
  method: string;
  /** With its query. */
  path: string;
  headers?: Record<string, string>;
  body?: string | AsyncIterable<Uint8Array>;
  signal?: AbortSignal;
}

const SILENCE_LIMIT_MS = 5 * MINUTE;

/** Checks a server's URL as a person typed it. A bare `host:port` is taken as HTTPS. */
export function parseServerUrl(text: string): URL {
  const url = URL.parse(text.includes("://") ? text : `https://${text}`);
  if (url?.protocol === "https:") return url;
  throw new MusterError("invalid", `"${text}" is not a server's address`, {
    hint: "Give one such as https://muster.example.org:8443.",
  });
}

/** Sends one request. `fetch` will not do, because it cannot trust one authority alone. */
export function exchange(connection: Connection, message: Exchange): Promise<IncomingMessage> {
  const { url, token, headers: standing, cookies, ca, serverName, unverified, agent } = connection;
  const { method, path, headers, body, signal } = message;
  const base = parseServerUrl(url);
  return new Promise((resolve, reject) => {
    let [answered, silent] = [false, false];
    const outgoing = request({
      method,
      host: hostOf(base),
      port: base.port || 443,
      path: base.pathname.replace(/\/$/, "") + path,
      headers: {
        // Node would send the body of a DELETE with nothing to say that there is one.
        ...typeof body === "string" ? { "content-length": Buffer.byteLength(body) } : {},
        ...standing,
        ...headers,
        ...token ? { authorization: `Bearer ${token}` } : {},
        ...cookies?.size ? { cookie: [...cookies].map((pair) => pair.join("=")).join("; ") } : {},
      },
      ca,
      rejectUnauthorized: !unverified,
      checkServerIdentity: (host, peer) => checkServerIdentity(serverName ?? host, peer),
      agent: typeof body !== "object" && agent || false,
      signal,
    }, (response) => {
      for (const cookie of response.headers["set-cookie"] ?? []) {
        const [, name, value] = /^([^=]*)=([^;]*)/.exec(cookie) ?? [];
        if (name) cookies?.set(name, value!);
      }
      answered = true;
      failIfStranded(response);
      resolve(response);
    });
    outgoing.setTimeout(SILENCE_LIMIT_MS, () => {
      silent = true;
      outgoing.destroy(new Error(`it said nothing for ${formatDuration(SILENCE_LIMIT_MS)}`));
    });
    outgoing.on("error", (cause) => {
      const wasStale = outgoing.reusedSocket && !answered && !silent && !signal?.aborted;
      if (wasStale) resolve(exchange({ ...connection, agent: undefined }, message));
      else reject(unreachable(base, cause));
    });
    if (body === undefined || typeof body === "string") outgoing.end(body);
    else pipeline(Readable.from(body), outgoing).catch(reject);
  });
}

/**
 * Deno's TLS socket sometimes misses a close that comes right behind data. The process then has
 * nothing left to wait for, and would end in silence, with code 0, in the middle of an answer.
 */
function failIfStranded(response: IncomingMessage): void {
  const fail = (event: { preventDefault(): void }): void => {
    if (response.complete) return;
    event.preventDefault();
    response.destroy(new Error("the connection was closed"));
  };
  addEventListener("beforeunload", fail, { once: true });
  response.once("close", () => removeEventListener("beforeunload", fail));
}

export function unreachable(url: URL, cause: Error): MusterError {
  const code = errorCode(cause) ?? "";
  const fail = (message: string, hint?: string): MusterError =>
    new MusterError("unavailable", message, { hint, cause });
  if (code === "ECONNREFUSED") {
    return fail(`nothing is listening at ${url.origin}`, "Is the server running?");
  }
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID") {
    return fail(
      `the certificate of ${url.origin} does not carry the name ${hostOf(url)}`,
      "Use the server's hostname, or add this name to server.tls_sans.",
    );
  }
  if (code === "CERT_NOT_YET_VALID" || code === "CERT_HAS_EXPIRED") {
    return fail(
      `the certificate of ${url.origin} is outside its dates`,
      `Check this host's clock, which says ${timestamp(Date.now())}.`,
    );
  }
  if (/CERT|VERIFY/.test(code)) {
    return fail(
      `the certificate of ${url.origin} is not signed by the trusted CA (${cause.message})`,
      "Check that the CA given is this server's.",
    );
  }
  return fail(`cannot reach ${url.origin}: ${cause.message || code}`);
}
