/** `scanners.yaml` in the state folder, which a file resource can manage. */
import { z } from "zod/v4";
import { unlessMissing } from "../../lib/errors.ts";
import { asText, durationOfAtLeast, flag, listOf, section, text } from "../../lib/scalars.ts";
import { Findings } from "../../policy/tree/findings.ts";
import { diskFile } from "../../policy/tree/folder.ts";
import type { StateFolder } from "../state/folder.ts";

const COMMON = {
  enabled: flag.default(true),
  every: durationOfAtLeast("1h").optional(),
  args: listOf(text).default([]),
};
const common = section(COMMON);
const scanSettings = section({
  lynis: common,
  debsecan: common,
  clamav: section({
    ...COMMON,
    paths: listOf(asText(z.string().startsWith("/", "must be an absolute path")))
      .refine((paths) => paths.length > 0, "must not be empty").optional(),
  }),
  rkhunter: common,
  aide: common,
});
export type ScanSettings = z.output<typeof scanSettings>;

/** Throws what is wrong with the file, by line. */
export function readScanSettings(state: StateFolder): ScanSettings {
  const [path, findings] = [state.at("scanners.yaml"), new Findings()];
  const info = unlessMissing(() => Deno.statSync(path));
  const given = info &&
    findings.open(path, diskFile(path, info.size))?.check(scanSettings, "the scanners' settings");
  findings.conclude(path);
  return given ?? scanSettings.parse({});
}
