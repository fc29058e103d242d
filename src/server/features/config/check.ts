import { clip, count, listSome } from "../../../lib/text.ts";
import { fail, type Finding, pass, warn } from "../../platform/checks.ts";
import type { Envoy } from "../envoys/mod.ts";
import type { Configuration } from "./configuration.ts";
import type { LoadHealth } from "./load_health.ts";

export function judgeConfig(
  { version }: Configuration,
  { lastError }: LoadHealth,
  ahead: Envoy[],
): Finding {
  if (lastError) {
    return fail(
      `the last load of live/ failed: ${clip(lastError, 500).replace(/\.$/, "")}`,
      'Publish a sound tree, or correct live/ and run "muster config reload".',
    );
  }
  if (ahead.length > 0) {
    const hosts = listSome(ahead.map(({ hostname }) => hostname));
    return warn(
      `these hosts have a later policy or secret than this server, and keep it: ${hosts}`,
      'Publish what they should have, or send them this one with "muster config confirm".',
    );
  }
  if (!version?.manifest.length) {
    return warn("nothing is published", 'Run "muster config publish".');
  }
  return pass(
    `the tree is at version ${version.version}, with ${count(version.manifest.length, "file")}`,
  );
}
