/** Requests to one Redfish service. BMCs sign their own certificates, so one is pinned. */
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { isIP } from "node:net";
import { connect } from "node:tls";
import { z } from "zod/v4";
import { hostOf } from "../../../../lib/address.ts";
import { MIB } from "../../../../lib/bytes.ts";
import { sha256 } from "../../../../lib/digest.ts";
import { MINUTE } from "../../../../lib/duration.ts";
import { describeError, MusterError } from "../../../../lib/errors.ts";
import { Masker } from "../../../../lib/masker.ts";
import { oneLine } from "../../../../lib/text.ts";
import { BMC_REFUSED } from "./bmc.ts";

export interface RedfishLogin {
  address: string;
  username: string;
  password: string;
  /** Empty, to trust the first certificate that is seen. */
  fingerprint: string;
  /** Told of that certificate, once it has proved to belong to a Redfish service. */
  pin(fingerprint: string): void;
  signal?: AbortSignal;
}

export interface Answer {
  status: number;
  headers: IncomingMessage["headers"];
  json: unknown;
}

const LARGEST_ANSWER = 4 * MIB;

export const messages = z.array(z.object({ Message: z.string().catch("") })).catch([]);
const refusal = z.object({
  error: z.object({ message: z.string().catch(""), "@Message.ExtendedInfo": messages }),
});

export class RedfishClient {
  #fingerprint: string;
  #pinned: boolean;

  constructor(private readonly login: RedfishLogin) {
    this.#fingerprint = login.fingerprint;
    this.#pinned = login.fingerprint !== "";
  }

  async get<T>(path: string, schema: z.ZodType<T>): Promise<T> {
    const parsed = schema.safeParse((await this.send("GET", path)).json);
    if (parsed.success) return parsed.data;
    throw new MusterError(BMC_REFUSED, `the BMC's answer for ${oneLine(path, 200)} is not Redfish`);
  }

  /** Of a link only the path is used, so the password goes to no other host. */
  async send(
    method: "GET" | "POST" | "PATCH",
    link: string,
    { body, etag }: { body?: object; etag?: string } = {},
  ): Promise<Answer> {
    const { address, username, password } = this.login;
    const { pathname, search } = new URL(link, `https://${address}`);
    const basic = Buffer.from(`${username}:${password}`).toString("base64");
    const text = body && JSON.stringify(body);
    const answer = await this.#exchange(method, pathname + search, {
      text,
      headers: {
        host: address,
        accept: "application/json",
        "odata-version": "4.0",
        authorization: `Basic ${basic}`,
        ...etag && { "if-match": etag },
        ...text &&
          { "content-type": "application/json", "content-length": Buffer.byteLength(text) },
      },
    }).catch((cause) => {
      if (cause instanceof MusterError) throw cause;
      const why = describeError(cause.cause ?? cause);
      throw new MusterError("unavailable", `cannot reach the BMC at ${address}: ${why}`);
    });
    const { status, json } = answer;
    if (status < 300) {
      if (!this.#pinned && json !== undefined) this.login.pin(this.#fingerprint);
      this.#pinned ||= json !== undefined;
      return answer;
    }
    if (status === 401) {
      throw new MusterError(BMC_REFUSED, `the BMC at ${address} refused the user name or password`);
    }
    const { error } = refusal.safeParse(json).data ?? {};
    const said = error?.["@Message.ExtendedInfo"][0]?.Message || error?.message || "";
    const reason = said && `: ${oneLine(new Masker([password, basic]).mask(said), 300)}`;
    throw new MusterError(
      status === 503 ? "unavailable" : BMC_REFUSED,
      `the BMC answered ${status} to ${method} ${oneLine(pathname, 200)}${reason}`,
    );
  }

  async #exchange(
    method: string,
    path: string,
    { headers, text }: { headers: Record<string, string | number>; text?: string },
  ): Promise<Answer> {
    const url = new URL(`https://${this.login.address}`);
    const host = hostOf(url);
    const signal = AbortSignal.any([AbortSignal.timeout(MINUTE), this.login.signal ?? []].flat());
    const socket = connect({
      host,
      port: Number(url.port || 443),
      servername: isIP(host) ? undefined : host,
      rejectUnauthorized: false,
    }).on("error", () => {});
    const stop = (): void => void socket.destroy(new Error("it did not answer in time"));
    signal.addEventListener("abort", stop);
    try {
      await once(socket, "secureConnect", { signal });
      this.#requirePinned(sha256(socket.getPeerCertificate().raw));
      const outgoing = request({ method, path, headers, createConnection: () => socket });
      outgoing.on("error", () => {}).end(text);
      const [response] = await once(outgoing, "response", { signal }) as [IncomingMessage];
      return {
        status: response.statusCode!,
        headers: response.headers,
        json: await jsonOf(response),
      };
    } finally {
      signal.removeEventListener("abort", stop);
      socket.destroy();
    }
  }

  #requirePinned(seen: string): void {
    if ((this.#fingerprint ||= seen) === seen) return;
    throw new MusterError(
      BMC_REFUSED,
      `the certificate of the BMC at ${this.login.address} has the fingerprint ${seen}, and not ` +
        "the pinned one, so nothing was sent to it",
      { hint: 'If it has been replaced, give the new one as "bmc_fingerprint".' },
    );
  }
}

async function jsonOf(response: IncomingMessage): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response) {
    if ((size += chunk.length) > LARGEST_ANSWER) throw new Error("its answer is too large");
    chunks.push(chunk);
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    return undefined;
  }
}
