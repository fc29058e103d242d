import { durationOfAtLeast, flag, parsed, section } from "../../../lib/scalars.ts";

export const percent = parsed("a percentage from 0 to 100", (typed) => {
  const number = Number(/^(\d+(?:\.\d+)?) ?%?$/.exec(typed)?.[1]);
  return number <= 100 ? number : undefined;
});

export const publishSettings = section({
  compliance_threshold: percent.prefault(0).describe(
    "A publish or reload is rolled back if it breaks hosts, and leaves less than this " +
      "percentage of the reachable fleet converged. 0 is never.",
  ),
  rollback_window: durationOfAtLeast("1s").prefault("5m")
    .describe("For how long that is watched, once every envoy has been given the change."),
  retraction: flag.prefault(false).describe(
    "Draft a configcrate that undoes each one that a publish removes. It needs `ai.enabled`.",
  ),
});
