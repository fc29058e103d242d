import { clip, count } from "../../../lib/text.ts";
import { fail, type Finding, pass, warn } from "../../platform/checks.ts";
import type { Configuration } from "./configuration.ts";

export function judgeConfig({ version, lastError }: Configuration): Finding {
  if (lastError) {
    return fail(
      `the last load of live/ failed: ${clip(lastError, 500).replace(/\.$/, "")}`,
      'Publish a sound tree, or correct live/ and run "muster config reload".',
    );
  }
  if (!version?.manifest.length) {
    return warn("nothing is published", 'Run "muster config publish".');
  }
  return pass(
    `version ${version.version} is served, with ${count(version.manifest.length, "file")}`,
  );
}
