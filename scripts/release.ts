/** Records what this version offers and stores, for later ones to be tested against. It needs root. */
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { VERSION } from "../src/lib/version.ts";
import { build, ENVOY, MUSTER } from "./build.ts";
import { run, Scratch, succeeding } from "./fleet/mod.ts";
import { inScratchSystem } from "./fleet/scratch_system.ts";
import { ROOT } from "./paths.ts";
import { surface } from "./release/surface.ts";

const folder = join(ROOT, "tests/fixtures/releases", VERSION);
await build();
Deno.mkdirSync(folder, { recursive: true });
Deno.writeFileSync(join(folder, "surface.json.gz"), gzipSync(JSON.stringify(surface())));

using layers = new Scratch();
const script = [join(ROOT, "scripts/release/data.ts"), join(folder, "data.tar.gz")];
const command = inScratchSystem(layers.root, [
  Deno.execPath(),
  "run",
  "-A",
  "--cached-only",
  ...script,
]);
await succeeding(run(command, { env: { MUSTER_TEST_SERVER: MUSTER, MUSTER_TEST_ENVOY: ENVOY } }));
console.log(`wrote ${folder}`);
