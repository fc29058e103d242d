import { request as plainRequest } from "node:http";
import { request as tlsRequest } from "node:https";
import { text } from "node:stream/consumers";
import { z } from "zod/v4";
import { entryOf } from "../../../contract/secret_path.ts";
import { SECOND } from "../../../lib/duration.ts";
import { describeError, MusterError } from "../../../lib/errors.ts";
import { clip, decodeText, listSome } from "../../../lib/text.ts";
import { jsonIn } from "../http/answers.ts";
import { Denial, type Secret, type SecretBackend } from "./backend.ts";

export interface VaultOptions {
  url: string;
  mount: string;
  /** Read for each request, so that Vault's agent can renew the token in it. */
  tokenFile: string;
  caFile?: string;
  skipVerify: boolean;
}

const TIMEOUT_MS = 10 * SECOND;
const USUAL_FIELD = "value";

const stored = z.object({
  data: z.object({
    data: z.record(z.string(), z.unknown()),
    metadata: z.object({ version: z.int(), created_time: z.string() }),
  }),
});
type Stored = z.output<typeof stored>["data"];
const listing = z.object({ data: z.object({ keys: z.array(z.string()) }) });
const failure = z.object({ errors: z.array(z.string()).catch([]) }).catch({ errors: [] });

/** HashiCorp Vault's key-value engine, version 2. `entry#field` names one field of an entry. */
export class Vault implements SecretBackend {
  readonly hasFields = true;

  constructor(private readonly options: VaultOptions) {}

  async read(path: string): Promise<Secret | undefined> {
    const entry = await this.#entry(path);
    const value = entry?.data[fieldOf(path, entry)];
    if (!entry || value === undefined || value === null || value === "") return undefined;
    const { version, created_time } = entry.metadata;
    return {
      value: typeof value === "string" ? value : JSON.stringify(value),
      revision: `${version} ${created_time}`,
    };
  }

  async write(path: string, value: string): Promise<void> {
    const entry = await this.#entry(path);
    await this.#save(path, { ...entry?.data, [fieldOf(path, entry)]: value }, entry);
  }

  /** Vault keeps the earlier versions, as it does for its own `kv delete`. */
  async remove(path: string): Promise<boolean> {
    const entry = await this.#entry(path);
    const { [fieldOf(path, entry)]: value, ...others } = entry?.data ?? {};
    if (value === undefined) return false;
    if (Object.keys(others).length > 0) await this.#save(path, others, entry);
    else await this.#call("DELETE", `data/${entryOf(path)}`);
    return true;
  }

  async list(folder = ""): Promise<string[]> {
    const answer = await this.#call("GET", `metadata/${folder}`, { query: "?list=true" });
    const paths: string[] = [];
    for (const key of answer === undefined ? [] : listing.parse(answer).data.keys) {
      const path = folder + key;
      if (key.endsWith("/")) paths.push(...await this.list(path));
      else {
        const fields = Object.keys((await this.#entry(path))?.data ?? {});
        paths.push(...fields.map((field) => field === USUAL_FIELD ? path : `${path}#${field}`));
      }
    }
    return paths.sort();
  }

  async #entry(path: string): Promise<Stored | undefined> {
    const answer = await this.#call("GET", `data/${entryOf(path)}`);
    if (answer === undefined) return undefined;
    const parsed = stored.safeParse(answer);
    if (parsed.success) return parsed.data.data;
    throw this.#trouble(`has no key-value engine of version 2 at ${this.options.mount}`);
  }

  /** With the version that was read, so that another's change to another field is never lost. */
  async #save(path: string, data: object, over: Stored | undefined): Promise<void> {
    const body = { data, ...over && { options: { cas: over.metadata.version } } };
    await this.#call("POST", `data/${entryOf(path)}`, { body });
  }

  /** Gives `undefined` when there is nothing at the path. */
  async #call(
    method: string,
    path: string,
    { body, query = "" }: { body?: object; query?: string } = {},
  ): Promise<unknown> {
    const { url, mount } = this.options;
    const encoded = `${mount}/${path}`.split("/").map(encodeURIComponent).join("/");
    const target = new URL(`${url.replace(/\/+$/, "")}/v1/${encoded}${query}`);
    const { status, json } = await this.#exchange(method, target, body).catch((error) => {
      throw this.#trouble(`cannot be used: ${describeError(error)}`);
    });
    if (status < 300) return json;
    const { errors } = failure.parse(json);
    // A mount that does not exist is a 404 too, and comes with a reason.
    if (status === 404 && errors.length === 0 && json !== undefined) return undefined;
    const why = clip(errors.join("; ").replace(/\s+/g, " "), 300);
    const trouble = this.#trouble(`answered ${status} for ${mount}/${path}: ${why}`);
    throw status === 403 ? new Denial(trouble.message) : trouble;
  }

  async #exchange(
    method: string,
    target: URL,
    body: object | undefined,
  ): Promise<{ status: number; json: unknown }> {
    const { tokenFile, caFile, skipVerify } = this.options;
    const options = {
      method,
      headers: { authorization: `Bearer ${decodeText(await Deno.readFile(tokenFile)).trim()}` },
      ca: caFile && await Deno.readTextFile(caFile),
      rejectUnauthorized: !skipVerify,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    };
    return await new Promise((resolve, reject) => {
      (target.protocol === "https:" ? tlsRequest : plainRequest)(target, options, (response) => {
        text(response).then(
          (answer) => resolve({ status: response.statusCode!, json: jsonIn(answer) }),
          reject,
        );
      }).on("error", reject).end(body && JSON.stringify(body));
    });
  }

  #trouble(what: string): MusterError {
    return new MusterError("unavailable", `Vault at ${this.options.url} ${what.trim()}`);
  }
}

/** The field that is named, or else `value`, or else an entry's only one. */
function fieldOf(path: string, entry: Stored | undefined): string {
  const named = path.split("#")[1];
  const fields = Object.keys(entry?.data ?? {});
  if (named || fields.length === 0 || fields.includes(USUAL_FIELD)) return named ?? USUAL_FIELD;
  if (fields.length === 1) return fields[0]!;
  throw new MusterError("invalid", `"${path}" has the fields ${listSome(fields)} in Vault`, {
    hint: `Name one, as in ${path}#${fields[0]}.`,
  });
}
