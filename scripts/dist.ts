/** Builds the envoy for every platform, laid out as `paths.agent_dist` expects. */
import { dirname, join } from "node:path";
import { AGENT_PLATFORMS } from "../src/contract/bootstrap.ts";
import { BUILD_NOTE_FILE } from "../src/contract/releases.ts";
import { sha256OfFile } from "../src/lib/digest.ts";
import { VERSION } from "../src/lib/version.ts";
import { buildExecutables } from "./packaging/executable.ts";
import { DIST } from "./paths.ts";

const outputs = AGENT_PLATFORMS.map((platform) => ({
  platform,
  path: join(DIST, "agents", platform, "muster-envoy"),
}));
await buildExecutables("envoy", outputs);
for (const { path } of outputs) {
  const note = { version: VERSION, sha256: await sha256OfFile(path) };
  await Deno.writeTextFile(join(dirname(path), BUILD_NOTE_FILE), `${JSON.stringify(note)}\n`);
}
