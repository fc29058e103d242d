import { api } from "../../../../contract/api.ts";
import type { RolloutProgress, RolloutState } from "../../../../contract/config_rollout.ts";
import { hasStatus, MusterError, STATUS } from "../../../../lib/errors.ts";
import {
  type Action,
  Banner,
  Card,
  Chips,
  Dialog,
  Facts,
  Host,
  hostPath,
  type Html,
  may,
  Meter,
  number,
  type Outcome,
  sentence,
  type State,
  StateBadge,
  Status,
  t,
  Table,
  Time,
  type Tone,
  type Visit,
} from "../../../console/mod.ts";
import { RollbackDialog } from "./rollback.tsx";

/** The latest rollout, or one version's. Not every version has one. */
export async function rolloutOf(
  { api }: Visit,
  version?: number,
): Promise<RolloutProgress | undefined> {
  try {
    const rollout = await api.getRollout({ version });
    return version === undefined || rollout.version === version ? rollout : undefined;
  } catch (error) {
    if (!hasStatus(error, STATUS.notFound)) throw error;
  }
}

export function isUnderWay({ state, settled }: RolloutProgress): boolean {
  return state === "staging" || state === "watching" || (state === "complete" && !settled);
}

export function stateOf({ state, settled, canary_wave, wave, envoys }: RolloutProgress): State {
  const states: Record<RolloutState, State> = {
    staging: {
      label: canary_wave ? t("Canary") : t("Wave {n}", { n: wave }),
      tone: "info",
      busy: true,
    },
    watching: { label: t("Watching for failures"), tone: "info", busy: true },
    complete: settled
      ? { label: t("Complete"), tone: envoys.failed > 0 ? "warn" : "good" }
      : { label: t("Running"), tone: "info", busy: true },
    rolled_back: { label: t("Rolled back"), tone: "bad" },
    superseded: { label: t("Superseded"), tone: "idle" },
  };
  return states[state];
}

export function Rollout({ rollout }: { rollout: RolloutProgress }): Html {
  const { version, state, reason, envoys, deadline, in_wave, failures, laggards } = rollout;
  const parts: (State & { size: number })[] = [
    { label: t("Converged"), tone: "good", size: envoys.converged },
    { label: t("Failed"), tone: "bad", size: envoys.failed },
    { label: t("Running"), tone: "info", size: envoys.pending },
    { label: t("Away"), tone: "idle", size: envoys.away },
  ];
  const label = t("{converged} of {total} affected hosts have converged", envoys);
  const withTone = (hosts: typeof failures, tone: Tone) => hosts.map((host) => ({ ...host, tone }));
  const troubled = [...withTone(failures, "bad"), ...withTone(laggards, "idle")];
  return (
    <Card
      title={
        <span class="row">
          {t("Rollout of version {n}", { n: version })}
          <StateBadge {...stateOf(rollout)} />
        </span>
      }
      aside={<Buttons {...rollout} />}
    >
      {reason && <Banner tone={state === "rolled_back" ? "bad" : "idle"}>{sentence(reason)}
      </Banner>}
      {envoys.total === 0 ? <p class="muted">{t("It changes no host's policy.")}</p> : [
        <div class="row">
          <b class="grow">{label}</b>
        </div>,
        <Meter label={label} parts={parts} total={envoys.total} />,
        <div class="row legend">
          {parts.filter(({ size }) => size > 0).map((part) => (
            <Status tone={part.tone} label={`${part.label} · ${number(part.size)}`} />
          ))}
          {envoys.waiting > 0 && (
            <span class="muted">{t("Not given it yet")} · {number(envoys.waiting)}</span>
          )}
        </div>,
      ]}
      {(state === "staging" || state === "watching") && (
        <Facts
          facts={[
            [
              t("In this wave"),
              state === "staging" && (
                <Chips
                  names={in_wave}
                  href={(name) => hostPath(name, "runs")}
                />
              ),
            ],
            [
              state === "staging" ? t("Deadline") : t("Watch ends"),
              deadline && <Time at={deadline} />,
            ],
          ]}
        />
      )}
      {troubled.length > 0 && (
        <details id={failures.length > 0 ? "failures" : "laggards"} open={failures.length > 0}>
          <summary class="more">{t("Hosts that failed or have yet to report")}</summary>
          <Table
            label={t("Hosts that failed or have yet to report")}
            rows={troubled}
            columns={[
              {
                head: t("Host"),
                cell: ({ hostname, tone }) => (
                  <span class="row">
                    <i class={`dot ${tone}`} />
                    <Host name={hostname} tab="runs" />
                  </span>
                ),
              },
              {
                head: t("Reason"),
                class: "fill most",
                cell: ({ detail }) =>
                  detail,
              },
            ]}
          />
        </details>
      )}
    </Card>
  );
}

function Buttons({ state, version, base_version }: RolloutProgress): Html {
  return (
    <>
      {state === "staging" && may(api.promoteRollout) && (
        <Dialog
          label={t("Promote")}
          look="small"
          title={t("Give version {n} to every host now?", { n: version })}
          action="/config/promote"
          values={{ version: String(version) }}
          submit={t("Promote")}
        >
          <p>{t("The remaining waves are skipped.")}</p>
        </Dialog>
      )}
      {(state === "staging" || state === "watching") && (
        <RollbackDialog version={base_version} label={t("Roll back")} look="small" />
      )}
    </>
  );
}

export const promoteAction: Action = {
  path: "/config/promote",
  needs: api.promoteRollout,
  async act(visit, form): Promise<Outcome> {
    // The dialog may have stood open while someone else published.
    if ((await rolloutOf(visit))?.version !== form.number("version")) {
      throw new MusterError("conflict", t("A newer version has been published meanwhile."));
    }
    await visit.api.promoteRollout();
    return {};
  },
};
