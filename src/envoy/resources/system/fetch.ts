import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { HOUR } from "../../../lib/duration.ts";
import { describeError } from "../../../lib/errors.ts";
import type { Checksum } from "../../../policy/resources/fetched.ts";
import type { Host } from "../provider.ts";
import { TRUST_STORES } from "./trust_stores.ts";

const MOST_REDIRECTS = 10;

interface Request {
  url: string;
  headers?: Record<string, string>;
}

/** A URL without its password and its query, either of which may be a secret. */
export function shownUrl(url: string): string {
  return url.replace(/(?<=:\/\/)[^/]*@/, "").replace(/[?#].*/, "");
}

/** A client that trusts what the host trusts, so that a `ca_certificate` counts. */
export function httpClient(): Deno.HttpClient {
  const bundle = TRUST_STORES.map((store) => store.bundle).find(existsSync);
  return Deno.createHttpClient({ caCerts: bundle ? [Deno.readTextFileSync(bundle)] : [] });
}

/** The body at a URL, in pieces. It throws at the end if that has not the right digest. */
export async function* fetchChecked(
  request: Request & { checksum: Checksum },
  host: Host,
): AsyncGenerator<Uint8Array> {
  const { algorithm, hex } = request.checksum;
  const digest = createHash(algorithm);
  using client = httpClient();
  const limit = host.timeoutMs ? [] : [AbortSignal.timeout(HOUR)];
  try {
    const response = await follow(request, client, AbortSignal.any([host.signal, ...limit]));
    for await (const chunk of response.body ?? []) {
      digest.update(chunk);
      yield chunk;
    }
  } catch (error) {
    const reason = describeError(error instanceof Error && error.cause || error)
      .replace(/https?:\/\/[^\s)]+/g, shownUrl);
    throw new Error(`could not fetch ${shownUrl(request.url)}: ${reason}`);
  }
  const got = digest.digest("hex");
  if (got === hex) return;
  throw new Error(
    `${shownUrl(request.url)} has the ${algorithm} ${got}, not ${hex}, and is not used`,
  );
}

async function follow(
  { url, headers }: Request,
  client: Deno.HttpClient,
  signal: AbortSignal,
): Promise<Response> {
  let at = new URL(url);
  const { origin } = at;
  for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
    const response = await fetch(at, {
      client,
      signal,
      redirect: "manual",
      headers: { "accept-encoding": "identity", ...at.origin === origin && headers },
    });
    if (response.ok) return response;
    await response.body?.cancel();
    const next = response.status < 400 && response.headers.get("location");
    if (!next) throw new Error(`it answered ${response.status}`);
    at = new URL(next, at);
    if (!/^https?:$/.test(at.protocol)) throw new Error(`it redirects to a ${at.protocol} URL`);
  }
  throw new Error(`it redirects more than ${MOST_REDIRECTS} times`);
}
