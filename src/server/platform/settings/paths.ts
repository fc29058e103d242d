import { nonEmptyText, section } from "../../../lib/scalars.ts";

export const pathsSettings = section({
  agent_dist: nonEmptyText.prefault("agents").describe(
    "The folder of envoys to hand out, as `OS/ARCH/muster-envoy`. Where it has none for the " +
      "server's own platform, the server hands out its own executable.",
  ),
});
