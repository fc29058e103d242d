import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import type { TraitScripts } from "../../../contract/custom_traits.ts";
import { formatBytes, KIB } from "../../../lib/bytes.ts";
import { MINUTE, parseDuration, SECOND } from "../../../lib/duration.ts";
import { describeError, errorCode } from "../../../lib/errors.ts";
import { decodeText } from "../../../lib/text.ts";

const MOST_SCRIPTS = 50;
const SCRIPT_BYTES = 64 * KIB;
/** What editors, patches and people leave beside scripts. */
const LITTER = /^[.#]|~$|\.(bak|orig|rej|swp|tmp|md|txt|dpkg-\w+|rpm\w+)$|^README/i;
const SETTINGS = {
  every: { usual: 5 * MINUTE, least: "15s", most: "7d" },
  timeout: { usual: 10 * SECOND, least: "10ms", most: "1m" },
};

/** The scripts in a folder, and what is wrong with the other files. A missing folder has none. */
export async function readScripts(
  folder: string,
): Promise<{ scripts: TraitScripts; problems: string[] }> {
  const files = await readdir(folder).catch((error) => {
    if (errorCode(error) === "ENOENT") return [];
    throw error;
  });
  const [scripts, problems]: [TraitScripts, string[]] = [[], []];
  for (const file of files.filter((own) => !LITTER.test(own)).sort()) {
    try {
      if (scripts.length === MOST_SCRIPTS) throw new Error(`there may be ${MOST_SCRIPTS} at most`);
      const script = await readScript(folder, file);
      if (scripts.some(({ name }) => name === script.name)) throw new Error("its name is taken");
      scripts.push(script);
    } catch (error) {
      problems.push(`${file}: ${describeError(error)}`);
    }
  }
  return { scripts, problems };
}

async function readScript(folder: string, file: string): Promise<TraitScripts[number]> {
  const [, stem, extension = ""] = /^([\w-]{1,64})(\.\w{1,16})?$/.exec(file) ?? [];
  if (!stem) {
    throw new Error("its name must be letters, digits, - and _, and one extension at most");
  }
  const stats = await stat(join(folder, file));
  if (!stats.isFile() || stats.size > SCRIPT_BYTES) {
    throw new Error(`it must be a file of at most ${formatBytes(SCRIPT_BYTES)}`);
  }
  const text = decodeText(await readFile(join(folder, file)));
  if (!text.startsWith("#!") && extension !== ".ps1") throw new Error("it must start with #!");
  const given = new Map<string, string>();
  for (const word of /^(?:#|\/\/) *muster:(.*)/m.exec(text)?.[1]?.match(/\S+/g) ?? []) {
    const [, key, value] = /^(every|timeout)=(.*)/.exec(word) ?? [];
    if (!key) throw new Error(`"${word}" is neither every=DURATION nor timeout=DURATION`);
    given.set(key, value!);
  }
  const setting = (key: keyof typeof SETTINGS): number => {
    const { usual, least, most } = SETTINGS[key];
    const ms = given.has(key) ? parseDuration(given.get(key)!) ?? -1 : usual;
    if (ms >= parseDuration(least)! && ms <= parseDuration(most)!) return ms;
    throw new Error(`${key} must be a duration from ${least} to ${most}`);
  };
  const name = stem.replaceAll("-", "_");
  return { name, extension, text, everyMs: setting("every"), timeoutMs: setting("timeout") };
}
