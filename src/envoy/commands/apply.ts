import { printRun, printWarnings } from "../../client/print_run.ts";
import { sha256 } from "../../lib/digest.ts";
import { MusterError } from "../../lib/errors.ts";
import { shutdownSignal } from "../../lib/shutdown.ts";
import { printJson } from "../../lib/terminal.ts";
import { loadStandalone } from "../../policy/tree/standalone.ts";
import { Notifications } from "../converge/notifications.ts";
import { planPolicy } from "../converge/plan.ts";
import { buildReport } from "../converge/report.ts";
import { runPlan } from "../converge/run.ts";
import { carryOut, LoneDesk } from "../reboots/request.ts";
import type { StateFolder } from "../state/folder.ts";
import { collectTraits, groupsUsedBy } from "../traits/collect.ts";

export interface ApplyOptions {
  dryRun?: boolean;
  json?: boolean;
}

/** Converges this host on configcrate files. It needs no server, and stores nothing. */
export async function apply(
  openState: () => Promise<StateFolder>,
  paths: string[],
  { dryRun, json }: ApplyOptions,
): Promise<void> {
  const startedAt = Date.now();
  const { policy, content, warnings } = await loadStandalone(paths);
  printWarnings(warnings);
  // Most of a short run is loading code, so what this one will not show is left out.
  const text = JSON.stringify(policy);
  const state = /hostname|traits|\{[{%]/.test(text) ? await openState() : undefined;
  const hostname = state?.identity.readIfSound()?.hostname ?? Deno.hostname().toLowerCase();
  const { traits } = await collectTraits(state ? groupsUsedBy(policy) : [], state);
  const plan = await planPolicy(policy, { hostname, traits });
  const [reboots, signal] = [new LoneDesk(), shutdownSignal()];
  const results = await runPlan(plan, {
    dryRun,
    notifications: new Notifications(),
    content: (file) => content.get(file.sha256)!,
    facilities: { reboots },
    signal,
  });
  if (!results) throw new MusterError("unavailable", "the run was interrupted");

  const policyHash = json ? sha256(text) : "";
  const report = buildReport(results, {
    trigger: "apply",
    policyHash,
    startedAt,
    finishedAt: Date.now(),
  });
  if (json) printJson({ ...report, dry_run: Boolean(dryRun) });
  else printRun(report, { dryRun });
  if (report.status !== "converged") Deno.exitCode = 1;
  if (reboots.request) await carryOut(reboots.request, signal);
}
