import { Buffer } from "node:buffer";
import { MIB } from "../../../../lib/bytes.ts";
import type { Clock } from "../../../../lib/clock.ts";
import { SECOND } from "../../../../lib/duration.ts";
import { describeError } from "../../../../lib/errors.ts";
import { Masker } from "../../../../lib/masker.ts";
import { clip } from "../../../../lib/text.ts";
import { VERSION } from "../../../../lib/version.ts";
import { jsonIn, readUpTo } from "../../../platform/http/answers.ts";
import { type Kit, Undelivered } from "./channel.ts";

/** `ca` is an authority to trust beside the public ones. */
export function poster({ ca, clock }: { ca?: string; clock: Clock }): Kit["post"] {
  const client = ca ? Deno.createHttpClient({ caCerts: [ca] }) : undefined;
  return async (url, { body, headers, signal }) => {
    const all = new Headers({
      "content-type": "application/json",
      "user-agent": `muster/${VERSION}`,
    });
    for (const [name, value] of Object.entries(headers ?? {})) if (value) all.set(name, value);
    const response = await fetch(url, {
      method: "POST",
      headers: all,
      body: typeof body === "string" ? body : JSON.stringify(body),
      // Credentials go only where the settings say.
      redirect: "manual",
      client,
      signal,
    }).catch((error) => {
      throw new Undelivered(`cannot reach ${new URL(url).origin}: ${causeOf(error)}`);
    });
    const text = (await readUpTo(response, MIB)).toString();
    if (response.ok) return jsonIn(text);
    const { status } = response;
    const said = status < 400
      ? "a redirect, which is not followed"
      : clip(hidden(text, all).trim(), 300);
    throw new Undelivered(`it answered ${status}${said && `: ${said}`}`, {
      final: !isTemporary(status),
      retryAfterMs: retryAfterMs(response.headers.get("retry-after"), clock()),
    });
  };
}

export function isTemporary(status: number): boolean {
  return status >= 500 || [408, 425, 429].includes(status);
}

export function basicAuth(
  { username, password }: { username?: string; password?: string },
): string | undefined {
  return username && `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
}

/** The id in an answer. Without one, trying again might only open a second ticket. */
export function ticketId(id: unknown): string {
  if (Number.isInteger(id)) return String(id);
  throw new Undelivered("its answer names no ticket, so the address may be wrong", { final: true });
}

/** A proxy may echo the request, and Basic credentials are not spelt as in the settings. */
function hidden(text: string, sent: Headers): string {
  return new Masker(sent.get("authorization")?.split(" ").slice(1)).mask(text);
}

function retryAfterMs(header: string | null, now: number): number | undefined {
  const ms = /^\d+(\.\d+)?$/.test(header ?? "")
    ? Number(header) * SECOND
    : Date.parse(header ?? "") - now;
  return ms > 0 ? ms : undefined;
}

/** The runtime's message holds the whole address, and ends in the cause. */
function causeOf(error: Error): string {
  return describeError(error.cause ?? error)
    .replace(/^.*for (url \(.*?\)|\S+ \(.*?\)): /, "")
    .replace(/client error \(\w+\): |tcp connect error: | \(os error \d+\)/g, "");
}
