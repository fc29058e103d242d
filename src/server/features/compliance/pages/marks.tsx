import type { ControlCounts, ControlStatus } from "../../../../contract/compliance.ts";
import {
  Banner,
  type Html,
  Meter,
  number,
  path,
  sentence,
  type State,
  t,
} from "../../../console/mod.ts";

export const SHOWN_STATUSES = ["satisfied", "waived", "not_satisfied", "no_evidence"] as const;

export function controlState(status: ControlStatus): State {
  const states: Record<ControlStatus, State> = {
    satisfied: { label: t("Satisfied"), tone: "good" },
    waived: { label: t("Waived"), tone: "info" },
    not_satisfied: { label: t("Not satisfied"), tone: "bad" },
    no_evidence: { label: t("No evidence"), tone: "idle" },
  };
  return states[status];
}

export function frameworkPath(slug: string, control?: string): string {
  return control ? path`/compliance/${slug}/${control}` : path`/compliance/${slug}`;
}

/** What has no evidence is left as the bar's empty part. */
export function StatusMeter({ counts }: { counts: ControlCounts }): Html {
  const parts = SHOWN_STATUSES.map((status) => ({ ...controlState(status), size: counts[status] }));
  return (
    <Meter
      label={parts.map(({ label, size }) => `${label}: ${number(size)}`).join(" · ")}
      parts={parts.slice(0, -1)}
      total={parts.reduce((sum, { size }) => sum + size, 0)}
    />
  );
}

export function Warnings({ warnings }: { warnings: string[] }): Html {
  return <>{warnings.map((warning) => <Banner tone="warn">{sentence(warning)}</Banner>)}</>;
}
