/** Builds the envoy for every platform, laid out as `paths.agent_dist` expects. */
import { join } from "node:path";
import { AGENT_PLATFORMS } from "../src/contract/bootstrap.ts";
import { buildExecutables } from "./packaging/executable.ts";
import { DIST } from "./paths.ts";

await buildExecutables(
  "envoy",
  AGENT_PLATFORMS.map((platform) => ({
    platform,
    path: join(DIST, "agents", platform, "muster-envoy"),
  })),
);
