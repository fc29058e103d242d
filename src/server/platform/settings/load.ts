import { dirname, resolve } from "node:path";
import { SETTINGS_FILE, SETTINGS_VARIABLE } from "../../../contract/local_access.ts";
import { MusterError, unlessMissing } from "../../../lib/errors.ts";
import { problemsError } from "../../../lib/problems.ts";
import { checkSchema } from "../../../lib/schema_issues.ts";
import { parseYaml } from "../../../lib/yaml.ts";
import { type Settings, settingsSchema } from "./schema.ts";

/** The server's settings, and the folder in which its relative paths start. */
export interface Setup {
  root: string;
  settings: Settings;
}

/** Reads `server.yaml` from the working folder, or from where the environment says. */
export function loadSetup(path: string = Deno.env.get(SETTINGS_VARIABLE) || SETTINGS_FILE): Setup {
  const bytes = unlessMissing(() => Deno.statSync(path).isFile && Deno.readFileSync(path));
  if (!bytes) {
    throw new MusterError("notFound", `there is no file ${resolve(path)}`, {
      hint: `Run "muster init" here, or set ${SETTINGS_VARIABLE} to the path of ${SETTINGS_FILE}.`,
    });
  }
  return { root: dirname(resolve(path)), settings: parseSettings(path, bytes) };
}

/** Throws one error that names the line and key of every problem. */
export function parseSettings(name: string, bytes: Uint8Array): Settings {
  const { value, problems, placeOf } = parseYaml(name, bytes);
  if (value !== undefined) {
    const checked = checkSchema(settingsSchema, value, "the settings");
    if (checked.ok && problems.length === 0) return checked.value;
    for (const { path, part, message } of checked.ok ? [] : checked.issues) {
      problems.push({ ...placeOf(path, part), message });
    }
  }
  throw problemsError(name, problems);
}
