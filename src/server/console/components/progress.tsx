/** How work on many hosts stands: what tasks, workflows and rollouts share. */
import { TARGET_STATUSES, type TargetCounts } from "../../../contract/tasks.ts";
import { formatDuration } from "../../../lib/duration.ts";
import type { Html, Tone } from "../page.ts";
import { scope } from "../scope.ts";
import { number, t } from "../words.ts";
import { valueText } from "./code.tsx";
import { Meter, type State, Time } from "./marks.tsx";
import type { Column } from "./table.tsx";

const STATES = {
  pending: () => ({ label: t("Waiting"), tone: "idle" }),
  dispatched: () => ({ label: t("Running"), tone: "info", busy: true }),
  running: () => ({ label: t("Running"), tone: "info", busy: true }),
  complete: () => ({ label: t("Succeeded"), tone: "good" }),
  failed: () => ({ label: t("Failed"), tone: "bad" }),
  timeout: () => ({ label: t("Timed out"), tone: "bad" }),
  blocked: () => ({ label: t("Blocked"), tone: "bad" }),
  offline: () => ({ label: t("Offline"), tone: "warn" }),
  lost: () => ({ label: t("Lost"), tone: "warn" }),
  skipped: () => ({ label: t("Skipped"), tone: "idle" }),
  cancelled: () => ({ label: t("Cancelled"), tone: "idle" }),
  aborting: () => ({ label: t("Aborting"), tone: "warn", busy: true }),
  aborted: () => ({ label: t("Aborted"), tone: "bad" }),
} satisfies Record<string, () => State>;

/** The state of a target, a step or a run. */
export function progress(status: keyof typeof STATES): State {
  return STATES[status]();
}

/** `Succeeded: 3 · Failed: 1` */
export function countsText(counts: TargetCounts): string {
  return TARGET_STATUSES.filter((status) => counts[status])
    .map((status) => `${progress(status).label}: ${number(counts[status]!)}`).join(" · ");
}

export function CountsMeter({ counts }: { counts: TargetCounts }): Html {
  const order: Tone[] = ["good", "bad", "warn", "idle", "info"];
  const parts = TARGET_STATUSES.filter((status) => status !== "pending")
    .map((status) => ({ tone: progress(status).tone, size: counts[status] ?? 0 }))
    .filter(({ size }) => size > 0)
    .sort((a, b) => order.indexOf(a.tone) - order.indexOf(b.tone));
  const total = Object.values(counts).reduce((sum, size) => sum + size, 0);
  return <Meter label={countsText(counts)} parts={parts} total={total} />;
}

/** How long something took, or has taken so far. */
export function took(start: string, end: string | null): string {
  const ms = Math.max(0, (end ? Date.parse(end) : scope().now) - Date.parse(start));
  return end || ms >= 1000 ? formatDuration(ms) : "0s";
}

/** The first column of a list of defined tasks or workflows. */
export function definitionColumn(): Column<{ name: string; description?: string | null }> {
  return {
    head: t("Name"),
    class: "fill",
    cell: ({ name, description }) => (
      <div class="stack closest">
        <b>{name}</b>
        {description && <small>{description}</small>}
      </div>
    ),
  };
}

/** The last columns of a list of runs: by whom, how long, and when. */
export function historyColumns(): Column<
  { operator: string; createdAt: string; finishedAt: string | null }
>[] {
  return [
    { head: t("By"), class: "wide", cell: ({ operator }) => valueText(operator, 24) },
    {
      head: t("Took"),
      class: "wide end muted",
      cell: (run) => took(run.createdAt, run.finishedAt),
    },
    { head: t("When"), class: "end muted", cell: ({ createdAt }) => <Time at={createdAt} /> },
  ];
}
