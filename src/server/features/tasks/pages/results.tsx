import { api } from "../../../../contract/api.ts";
import type { ResultGroup } from "../../../../contract/task_results.ts";
import { isOpen, type TaskTarget } from "../../../../contract/tasks.ts";
import { formatDuration } from "../../../../lib/duration.ts";
import {
  Banner,
  Card,
  Chips,
  Facts,
  Host,
  type Html,
  Output,
  type Page,
  path,
  plural,
  progress,
  sentence,
  StateBadge,
  Status,
  t,
  type View,
} from "../../../console/mod.ts";

export const targetPage: Page = {
  path: "/tasks/:id/:host",
  needs: api.getTaskTarget,
  async show({ api, param }): Promise<View> {
    const id = param("id");
    const target = await api.getTaskTarget({ id, hostname: param("host") });
    const open = isOpen(target.status);
    return {
      title: target.hostname,
      crumbs: [{ label: t("Tasks"), href: "/tasks" }, {
        label: t("Task {id}", { id: id.slice(0, 8) }),
        href: path`/tasks/${id}`,
      }],
      badge: <StateBadge {...progress(target.status)} />,
      liveMs: open ? 500 : undefined,
      body: (
        <Card>
          <Facts
            across
            facts={[
              [t("Host"), <Host name={target.hostname} />],
              [t("Exit code"), target.exitCode],
              [t("Took"), !open && formatDuration(target.durationMs)],
            ]}
          />
          {target.command && <Output text={target.command} />}
          {target.truncated && (
            <Banner tone="info">
              {t("It printed more than is kept, so the middle is missing.")}
            </Banner>
          )}
          <Printed {...target} whole />
        </Card>
      ),
    };
  },
};

export function Group({ group, taskId }: { group: ResultGroup; taskId: string }): Html {
  const { status, hostnames, exitCode, longestMs, abridged } = group;
  const whole = (hostname: string): string => path`/tasks/${taskId}/${hostname}`;
  const facts = [
    hostnames.length > 1 && plural(hostnames.length, ["{n} host", "{n} hosts"]),
    exitCode && t("exit code {code}", { code: String(exitCode) }),
    longestMs && formatDuration(longestMs),
  ];
  return (
    <Card>
      <div class="row">
        <b>
          <Status {...progress(status)} />
        </b>
        <span class="grow">
          <Chips names={hostnames} href={whole} most={30} />
        </span>
        <small>{facts.filter(Boolean).join(" · ")}</small>
      </div>
      <Printed {...group} />
      {abridged && <a href={whole(hostnames[0]!)}>{t("Show all of it")}</a>}
    </Card>
  );
}

function Printed(
  { status, reason, stdout, stderr, whole }:
    & Pick<TaskTarget, "status" | "reason" | "stdout" | "stderr">
    & { whole?: boolean },
): Html {
  return (
    <>
      {reason && <p class="muted">{sentence(reason)}</p>}
      {stdout && <Output text={stdout} whole={whole} />}
      {stderr && <Output text={stderr} whole={whole} tone="bad" />}
      {!stdout && !stderr && status === "complete" && <small>{t("It printed nothing.")}</small>}
    </>
  );
}
