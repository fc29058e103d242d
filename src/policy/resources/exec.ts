import { z } from "zod/v4";
import { choice, nonEmptyText, text } from "../../lib/scalars.ts";
import { absolutePath } from "./attributes.ts";
import { timeSpan } from "./limits.ts";
import { resourceType } from "./resource_type.ts";

const GUARDS = ["creates", "unless", "only_if", "on_notify"];

export const exec = resourceType({
  name: "exec",
  summary: "A shell command, run when all of its guards allow. Its input is empty, and an exit " +
    "code other than 0 is a failure. A dry run runs the guards and not the command.",
  example: "command: /opt/app/seed --site {{ vars.site }}\ncreates: /var/lib/app/seeded",
  attributes: () => ({
    command: nonEmptyText.describe("Run by `/bin/sh`, or by PowerShell on Windows."),
    creates: absolutePath.optional().describe("Run only while this path does not exist."),
    unless: nonEmptyText.optional().describe("Run only when this command fails."),
    only_if: nonEmptyText.optional().describe("Run only when this command succeeds."),
    on_notify: choice(["run"]).optional().describe("Run only when notified."),
    cwd: absolutePath.optional().describe("The working folder. The root when not given."),
    env: z.record(z.string(), text).optional().describe("Variables to add to its environment."),
    timeout: timeSpan.prefault("10m").describe("Then its whole process group is ended."),
  }),
  commands: ["command", "unless", "only_if"],
  runWhenChecked: ["unless", "only_if"],
  timesItself: true,
  reactsToNotify: true,
  doubts: (given) =>
    GUARDS.some((guard) => guard in given)
      ? []
      : [`this command runs at every converge. Guard it with one of ${GUARDS.join(", ")}`],
});
