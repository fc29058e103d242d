import type { Command } from "commander";
import { frozenError } from "../contract/config.ts";
import { countArgument, timeoutArgument } from "../lib/command_line.ts";
import { confirm, interactive } from "../lib/prompts.ts";
import { print, printJson } from "../lib/terminal.ts";
import { count } from "../lib/text.ts";
import { followRollout, hasFailed, printRollout, USUAL_WAIT } from "./config_rollout.ts";
import { printOutcome } from "./config_views.ts";
import { server, show, verb } from "./define.ts";
import { secondsArgument } from "./run_options.ts";

/** Adds the commands that try a tree, serve it, and follow it on its way. */
export function addPublishCommands(noun: Command): void {
  verb(noun, "plan [dir]", {
    does: "Have the envoys show what publishing a tree would change (default: stacks/)",
    example: '--target "web-*"',
  })
    .option("--target <target>", "ask only the affected envoys among these")
    .option(
      "--timeout <duration>",
      "how long to wait for answers (default: 30s)",
      timeoutArgument,
    )
    .action(async (dir: string | undefined, options) => {
      const { archive } = await (await import("./stacks.ts")).readStacks(dir);
      const timeout = options.timeout && secondsArgument(options.timeout);
      const plan = await (await server()).planTree({
        upload: archive(),
        target: options.target,
        timeout,
      });
      show(options, plan, (await import("./config_plan.ts")).printPlan);
      const fails = plan.groups.some(({ changes }) =>
        changes.some(({ action }) => action === "failed")
      );
      if (fails) Deno.exitCode = 1;
    });

  verb(noun, "publish [dir]", {
    does: "Check a tree and serve it (default: stacks/)",
    example: "--canary 10% --batch 50",
  })
    .option("--canary <who>", "a count, a percentage or a target that must converge first")
    .option("--batch <size>", "go on in waves of this count or percentage")
    .option("--follow, --wait", "follow it until the envoys have run it, as a staged publish does")
    .option("--detach, --no-wait", "leave a staged publish to the server")
    .option(
      "--timeout <duration>",
      "for each wave, and for --wait (default: 10m)",
      timeoutArgument,
    )
    .option("--allow-unmatched", "go on although a matched host would lose its match")
    .option("--force", "go on although it would undo another's publish or a rollback")
    .option("--expect-version <version>", "refuse unless this version is being served")
    .option("--origin <name>", "where it comes from (default: MUSTER_ORIGIN, or HOST:/path)")
    .option("-y, --yes", "do not ask, as is also the case without a terminal")
    .action(async (dir: string | undefined, options) => {
      const { canary, batch, timeout = USUAL_WAIT } = options;
      const { archive, summary, origin, pulled } = await (await import("./stacks.ts")).readStacks(
        dir,
      );
      const api = await server();
      // Asked first, so that a refusal comes before a long upload and not in the middle of it.
      const [{ envoys, freeze_until }, { bolt_id: bolt }] = await Promise.all([
        api.configStatus(),
        api.health(),
      ]);
      if (freeze_until) throw frozenError(freeze_until);
      if (interactive()) {
        const more = bolt && " here, and to the bolts that share these stacks";
        await confirm(`Publish ${summary} to ${count(envoys.total, "envoy")}${more}?`, options);
      }
      const outcome = await api.publishTree({
        upload: archive(),
        allow_unmatched: options.allowUnmatched,
        force: options.force,
        expect_version: options.expectVersion,
        origin: options.origin || Deno.env.get("MUSTER_ORIGIN") || origin,
        pulled,
        canary,
        batch,
        timeout,
      });
      const staged = canary !== undefined || batch !== undefined;
      if (!options.json) printOutcome(staged ? "Staging" : "Published", outcome);
      const rollout = options.wait ?? staged
        ? await followRollout(api, { ...options, version: outcome.version, timeout })
        : undefined;
      if (rollout && !options.json) printRollout(rollout);
      const failed = rollout && hasFailed(rollout);
      // One that is left staging has yet to be shared.
      const spanner = failed || staged && !rollout || !bolt
        ? undefined
        : await (await import("./spanner_spread.ts")).followSpread(api, { ...options, ...outcome });
      const retraction = failed || outcome.removed_files.length === 0
        ? undefined
        : await (await import("./config_retract.ts")).offerRetraction(api, {
          ...options,
          outcome,
          dir,
        });
      if (options.json) printJson({ ...outcome, rollout, spanner, retraction });
      if (failed || spanner?.failed) Deno.exitCode = 1;
    });

  verb(noun, "retract <configcrate...>", {
    does: "Draft what undoes configcrates, given by name or as files. It publishes nothing.",
    example: "nginx --out drafts",
  })
    .option("--output, --out <dir>", "save the drafts there, in place of printing them")
    .action(async (given: string[], options) => {
      const { retract } = await import("./config_retract.ts");
      const answer = await retract(await server(), given, options);
      if (options.json) printJson(answer);
      if (!answer.enabled) Deno.exitCode = 1;
    });

  verb(noun, "rollout", { does: "Show how far a version has come", example: "--wait" })
    .argument("[version]", "its number (default: the last that was not a rollback)", countArgument)
    .option("--follow, --wait", "follow it until the envoys have run it, and fail if it does")
    .option("--timeout <duration>", "for --wait, after any waves (default: 10m)", timeoutArgument)
    .action(async (given: number | undefined, options) => {
      const api = await server();
      let rollout = await api.getRollout({ version: given });
      if (options.wait) {
        const { version } = rollout;
        rollout = await followRollout(api, { ...options, version });
        if (hasFailed(rollout)) Deno.exitCode = 1;
      }
      show(options, rollout, printRollout);
    });

  verb(noun, "promote", { does: "Give a staged publish to all of its envoys now" })
    .option("-y, --yes", "do not ask, as is also the case without a terminal")
    .action(async (options) => {
      if (interactive()) await confirm("Skip the remaining waves?", options);
      show(options, await (await server()).promoteRollout(), ({ version, envoys }) => {
        print(`Version ${version} goes to all ${count(envoys.total, "envoy")} that it affects.`);
      });
    });
}
