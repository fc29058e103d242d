import { nonEmptyText, section } from "../../../lib/scalars.ts";

export const pathsSettings = section({
  custom_traits: nonEmptyText.prefault("custom_traits").describe(
    "The folder of scripts that every envoy runs, as root, to report `traits.custom.NAME`.",
  ),
  docs: nonEmptyText.prefault("docs")
    .describe("A folder of Markdown pages, such as runbooks, that the console shows."),
  agent_dist: nonEmptyText.prefault("agents").describe(
    "The folder of envoys to hand out, as `OS/ARCH/muster-envoy`. Where it has none for the " +
      "server's own platform, the server hands out its own executable.",
  ),
  license_dir: nonEmptyText.prefault("license").describe(
    "The folder of licence files, and of their issuer's public key as `issuer.pub`.",
  ),
  tasks: nonEmptyText.optional().meta({ example: "/etc/muster/tasks" }).describe(
    "A folder of task definitions that need no publish. They add to the live tree's `tasks/`, " +
      "and win where a name is in both.",
  ),
  workflows: nonEmptyText.optional().meta({ example: "/etc/muster/workflows" }).describe(
    "The same for workflows.",
  ),
});
