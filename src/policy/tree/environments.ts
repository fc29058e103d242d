import { anyMap, section } from "../../lib/scalars.ts";
import type { Located } from "./findings.ts";
import { type Crates, type Level, LEVEL_KEYS, readLevel } from "./level.ts";

const environmentsFile = section({ environments: anyMap.default({}) });
const environmentKeys = section(LEVEL_KEYS);

/** Reads `environments.yaml`, and gives each environment by its name. */
export async function readEnvironments(
  root: Located,
  crates: Crates,
): Promise<Map<string, Level>> {
  const environments = new Map<string, Level>();
  const given = root.check(environmentsFile, "the environments file")?.environments ?? {};
  for (const name of Object.keys(given)) {
    const written = root.at("environments", name);
    const keys = written.check(environmentKeys, "an environment");
    const source = `${root.file}:${name}`;
    environments.set(name, await readLevel(written, { ...keys, source }, crates));
  }
  return environments;
}
