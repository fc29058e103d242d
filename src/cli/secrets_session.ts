import { createClient } from "../client/client.ts";
import { Buffer } from "node:buffer";
import process from "node:process";
import type { z } from "zod/v4";
import type { BodyOf, QueryOf, ResponseOf } from "../contract/route.ts";
import { secretPath } from "../contract/secret_path.ts";
import {
  SECRET_LIMIT_BYTES,
  secretsApi,
  type SecretsStatus,
  secretValue,
} from "../contract/secrets.ts";
import { formatBytes, KIB } from "../lib/bytes.ts";
import { MusterError } from "../lib/errors.ts";
import { askSecret, interactive, misuse, newSecret } from "../lib/prompts.ts";
import { checkSchema } from "../lib/schema_issues.ts";
import { findConnection, localServerFolder } from "./server_access.ts";

type Routes = Omit<typeof secretsApi, "secretRotated" | "secretAccessed" | "secretsEvent">;

/** The routes for secrets, or the same done directly on a server's folder. */
export type SecretsApi = {
  [Name in keyof Routes]: (
    input: QueryOf<Routes[Name]> & BodyOf<Routes[Name]> & object,
  ) => Promise<ResponseOf<Routes[Name]>>;
};

/** Gives `undefined` if a server is running on that folder. */
export type OpenOffline = (root: string) => Promise<SecretsApi | undefined>;

export interface StdinOptions {
  passphraseStdin?: boolean;
}

const FLAG = { name: "--passphrase-stdin" };

/** One `muster secrets` command's way to the store, and to what the operator types or pipes. */
export class SecretsSession {
  /** What is left of standard input. Passphrases come first, a line each, and then any value. */
  #input: string | undefined;

  private constructor(
    readonly api: SecretsApi,
    readonly status: SecretsStatus,
    private readonly how: StdinOptions & { offline: boolean },
  ) {}

  static async begin(openOffline: OpenOffline, options: StdinOptions): Promise<SecretsSession> {
    const root = localServerFolder();
    const offline = root && await openOffline(root);
    const api = offline || createClient(findConnection());
    return new SecretsSession(api, await api.secretsStatus({}), { ...options, offline: !!offline });
  }

  /** The store, ready for work on one secret. A running server must have been unlocked already. */
  async opened(path: string): Promise<SecretsApi> {
    checked(secretPath, path, "the path");
    if (this.how.offline && this.status.passphrase) {
      await this.api.unlockSecrets({ passphrase: await this.passphrase() });
    } else if (this.how.passphraseStdin) await this.#line();
    return this.api;
  }

  running(): SecretsApi {
    if (!this.how.offline) return this.api;
    throw new MusterError("unavailable", "the server is not running, so it holds no keys", {
      hint: 'It starts locked if there is a passphrase, unless given "--passphrase-stdin".',
    });
  }

  /** The present one, if the store has one. */
  async passphrase(): Promise<string | undefined> {
    if (!this.status.passphrase) return undefined;
    return await (this.how.passphraseStdin ? this.#line() : askSecret("passphrase", FLAG));
  }

  async newPassphrase(): Promise<string> {
    const typed = await (this.how.passphraseStdin ? this.#line() : newSecret("passphrase", FLAG));
    const { new_passphrase } = secretsApi.rotateSecrets.body.shape;
    return checked(new_passphrase.unwrap(), typed, "the new passphrase");
  }

  /** The line end that `echo` or an editor adds to a password is not part of it. A PEM keeps its own. */
  async value({ exact }: { exact?: boolean }): Promise<string> {
    const typed = interactive() && !this.how.passphraseStdin
      ? await askSecret("value", FLAG)
      : await this.#rest();
    return checked(
      secretValue,
      exact ? typed : typed.replace(/^([^\n]*?)\r?\n$/, "$1"),
      "the value",
    );
  }

  async #line(): Promise<string> {
    const [, line = "", rest] = /^([^\n]*?)(?:\r?\n(.*))?$/s.exec(await this.#rest())!;
    this.#input = rest ?? "";
    if (line) return line;
    throw misuse("Standard input has no line with a passphrase where one is expected.");
  }

  async #rest(): Promise<string> {
    return this.#input ??= await readText();
  }
}

async function readText(): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    if ((size += chunk.length) > SECRET_LIMIT_BYTES + 4 * KIB) {
      throw new MusterError(
        "tooLarge",
        `a secret may be at most ${formatBytes(SECRET_LIMIT_BYTES)}`,
      );
    }
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  try {
    // As Windows PowerShell writes files.
    const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8";
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new MusterError("invalid", "a secret must be UTF-8 text", {
      hint: "Encode it with base64.",
    });
  }
}

function checked<Schema extends z.ZodType>(
  schema: Schema,
  given: string,
  what: string,
): z.output<Schema> {
  const result = checkSchema(schema, given, what);
  if (result.ok) return result.value;
  throw new MusterError("invalid", result.issues[0]!.message);
}
