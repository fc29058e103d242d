import type { ResourceResult, RunReport } from "../../../../contract/runs.ts";
import { formatDuration } from "../../../../lib/duration.ts";
import {
  Badge,
  Chips,
  convergence,
  Diff,
  Fold,
  type Html,
  Output,
  plural,
  type State,
  Status,
  t,
  Time,
} from "../../../console/mod.ts";

const MOST_RESOURCES = 100;

export function Run({ run, open }: { run: RunReport; open: boolean }): Html {
  const took = Math.max(0, Date.parse(run.finished_at) - Date.parse(run.started_at));
  const unchanged = run.resources.filter(({ action }) => action === "noop").map(nameOf);
  const summary = (
    <>
      <b>
        <Status {...convergence(run.status)} />
      </b>
      <span class="grow">{tally(run)}</span>
      <small class="wide">{triggerOf(run)} · {formatDuration(took)}</small>
      <Time at={run.finished_at} />
    </>
  );
  return (
    <Fold id={`run-${run.id}`} summary={summary} open={open}>
      <Resources run={run} most={MOST_RESOURCES} />
      {unchanged.length > 0 && (
        <div class="row">
          <small>{t("Already right:")}</small>
          <Chips names={unchanged} most={40} />
        </div>
      )}
    </Fold>
  );
}

/** Those that a run did something about, the failed ones first. */
export function Resources({ run, most }: { run: RunReport; most: number }): Html {
  const notable = run.resources.filter(({ action }) => action !== "noop")
    .sort((a, b) => Number(b.action === "failed") - Number(a.action === "failed"));
  return (
    <>
      {notable.slice(0, most).map((resource) => <Resource {...resource} />)}
      {notable.length > most && <small>{t("and {n} more", { n: notable.length - most })}</small>}
    </>
  );
}

function Resource(resource: ResourceResult): Html {
  const { type, summary, diff, output, error, streak = 0 } = resource;
  const states: Record<ResourceResult["action"], State> = {
    created: { label: t("Created"), tone: "good" },
    updated: { label: type === "exec" ? t("Ran") : t("Updated"), tone: "info" },
    removed: { label: t("Removed"), tone: "info" },
    noop: { label: t("Unchanged"), tone: "idle" },
    failed: { label: t("Failed"), tone: "bad" },
    skipped: { label: t("Skipped"), tone: "idle" },
  };
  const { label, tone } = states[resource.action];
  return (
    <div class="stack close">
      <div class="row">
        <Badge tone={tone}>{label}</Badge>
        <b>{nameOf(resource)}</b>
        <small>{summary ? `${type} · ${summary}` : type}</small>
        {streak > 1 && <Badge tone="warn">{t("{n} runs in a row", { n: streak })}</Badge>}
      </div>
      {error && <Output text={error} tone="bad" />}
      {diff && <Diff text={diff} />}
      {output && <Output text={output} />}
    </div>
  );
}

function nameOf({ configcrate, name }: ResourceResult): string {
  return `${configcrate}/${name}`;
}

export function tally({ resources }: RunReport): string {
  const changed = resources.filter((own) => own.changed).length;
  const failed = resources.filter(({ action }) => action === "failed").length;
  return [
    plural(resources.length, ["{n} resource", "{n} resources"]),
    changed > 0 ? t("{n} changed", { n: changed }) : failed === 0 && t("no change"),
    failed > 0 && t("{n} failed", { n: failed }),
  ].filter(Boolean).join(", ");
}

export function triggerOf({ trigger }: RunReport): string {
  return new Map([
    ["start", t("at start")],
    ["policy", t("for a new policy")],
    ["interval", t("on schedule")],
    ["forced", t("on request")],
    ["drift", t("after drift")],
    ["restore", t("after a restore")],
    ["resume", t("on resuming")],
  ]).get(trigger) ?? trigger;
}
