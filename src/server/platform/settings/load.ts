import { dirname, join, resolve } from "node:path";
import type { z } from "zod/v4";
import { SETTINGS_FILE, SETTINGS_VARIABLE } from "../../../contract/local_access.ts";
import { secretIn, secretPath } from "../../../contract/secret_path.ts";
import { MusterError, unlessMissing } from "../../../lib/errors.ts";
import { Masker } from "../../../lib/masker.ts";
import { type Problem, problemsError } from "../../../lib/problems.ts";
import { section } from "../../../lib/scalars.ts";
import { checkSchema } from "../../../lib/schema_issues.ts";
import { mapStrings, stringsIn, valueAt } from "../../../lib/values.ts";
import { parseYaml, type YamlFile } from "../../../lib/yaml.ts";
import type { SecretBackend } from "../secrets/backend.ts";
import { LocalStore } from "../secrets/local_store.ts";
import { openBackend } from "../secrets/open.ts";
import { type Settings, settingsSchema } from "./schema.ts";
import { secretsSettings } from "./secrets.ts";
import { spannerSettings } from "./spanner.ts";

/** The server's settings, and the folder in which its relative paths start. */
export interface Setup {
  root: string;
  /** Of `server.yaml`, which may have another name. */
  settingsPath: string;
  settings: Settings;
  secretBackend: SecretBackend;
  /** The paths of the secrets that the settings use. */
  ownSecrets: ReadonlySet<string>;
}

/** Gives the passphrase of the local store, if there is one to give. */
export type AskPassphrase = (needed: boolean) => Promise<string | undefined>;

/** `server.yaml` as it is written, with no secret read yet. */
export class SettingsFile {
  readonly root: string;
  readonly #yaml: YamlFile;

  /** From the working folder, or from where the environment says. */
  constructor(private readonly path: string = Deno.env.get(SETTINGS_VARIABLE) || SETTINGS_FILE) {
    const bytes = unlessMissing(() => Deno.statSync(path).isFile && Deno.readFileSync(path));
    if (!bytes) {
      throw new MusterError("notFound", `there is no file ${resolve(path)}`, {
        hint:
          `Run "muster init" here, or set ${SETTINGS_VARIABLE} to the path of ${SETTINGS_FILE}.`,
      });
    }
    this.root = dirname(resolve(path));
    this.#yaml = parseYaml(path, bytes);
  }

  /** The one in a server's folder, unless the environment names another. */
  static of(root: string): SettingsFile {
    return new SettingsFile(Deno.env.get(SETTINGS_VARIABLE) || join(root, SETTINGS_FILE));
  }

  get ownSecrets(): Set<string> {
    return new Set(stringsIn(this.#yaml.value).flatMap(([text]) => [secretIn(text) ?? []].flat()));
  }

  /** This needs only the `secrets` section to be sound. */
  openBackend(): Promise<SecretBackend> {
    const { value } = this.#yaml;
    const own = value === undefined ? value : { secrets: valueAt(value, ["secrets"]) };
    const schema = section({ secrets: secretsSettings });
    return openBackend(this.root, check(schema, this.path, { ...this.#yaml, value: own }).secrets);
  }

  /** Where the secrets and the ops-puddle are. This needs only their sections to be sound. */
  stores(): { secrets: Settings["secrets"]; opsPuddleDir: string } {
    const at = (...path: string[]): unknown => valueAt(this.#yaml.value ?? {}, path);
    const value = {
      secrets: at("secrets"),
      spanner: { ops_puddle_dir: at("spanner", "ops_puddle_dir") ?? null },
    };
    const schema = section({ secrets: secretsSettings, spanner: spannerSettings });
    const { secrets, spanner } = check(schema, this.path, { ...this.#yaml, value });
    return { secrets, opsPuddleDir: spanner.ops_puddle_dir };
  }

  async load(askPassphrase?: AskPassphrase): Promise<Setup> {
    const { root, ownSecrets } = this;
    // Where it can be, everything is checked before the backend makes its first files.
    if (ownSecrets.size === 0) check(settingsSchema, this.path, this.#yaml);
    const secretBackend = await this.openBackend();
    if (secretBackend instanceof LocalStore && secretBackend.hasPassphrase) {
      const passphrase = await askPassphrase?.(ownSecrets.size > 0);
      if (passphrase !== undefined) await secretBackend.unlock(passphrase);
      else if (ownSecrets.size > 0) {
        throw new MusterError("unavailable", `${this.path} uses secrets, and they are locked`, {
          hint: 'Give the passphrase with "muster server --passphrase-stdin", or on a terminal.',
        });
      }
    }
    const values = await this.#readSecrets(secretBackend);
    const value = mapStrings(this.#yaml.value, (text) => values.get(secretIn(text) ?? "") ?? text);
    const masker = new Masker(values.values());
    const settings = check(settingsSchema, this.path, { ...this.#yaml, value, masker });
    return { root, settingsPath: resolve(this.path), settings, secretBackend, ownSecrets };
  }

  async #readSecrets(backend: SecretBackend): Promise<Map<string, string>> {
    const values = new Map<string, string>();
    const problems: Problem[] = [];
    for (const [text, at] of stringsIn(this.#yaml.value)) {
      const path = secretIn(text);
      if (path === undefined) continue;
      const secret = secretPath.safeParse(path).success ? await backend.read(path) : undefined;
      if (secret) values.set(path, secret.value);
      else {
        const message = `there is no secret "${path}". Store it with "muster secrets set"`;
        problems.push({ ...this.#yaml.placeOf(at), message });
      }
    }
    if (problems.length > 0) throw problemsError(this.path, problems);
    return values;
  }
}

/** Reads settings that use no secret. Throws one error that names every problem's line and key. */
export function parseSettings(name: string, bytes: Uint8Array): Settings {
  return check(settingsSchema, name, parseYaml(name, bytes));
}

function check<Schema extends z.ZodType>(
  schema: Schema,
  name: string,
  yaml: Omit<YamlFile, "value"> & { value: unknown; masker?: Masker },
): z.output<Schema> {
  const problems = [...yaml.problems];
  if (yaml.value !== undefined) {
    // Compiling a parser for each section would cost far more than the one reading.
    const checked = checkSchema(schema, yaml.value, "the settings", { jitless: true });
    if (checked.ok && problems.length === 0) return checked.value;
    for (const { path, part, message } of checked.ok ? [] : checked.issues) {
      problems.push({
        ...yaml.placeOf(path, part),
        message: yaml.masker?.mask(message) ?? message,
      });
    }
  }
  throw problemsError(name, problems);
}
