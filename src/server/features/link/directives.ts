import { isDeepStrictEqual } from "node:util";
import { conditionNotice, directivesNotice, pauseResult } from "../../../contract/envoys.ts";
import { timestamp } from "../../../lib/clock.ts";
import { envoyActor } from "../../platform/caller.ts";
import type { Link, LinkDeps } from "./link.ts";
import type { Session } from "./session.ts";

/** Tells each envoy its timings and its maintenance, on connecting and when they change. */
export function sendDirectives(link: Link, { envoys, settings }: LinkDeps): void {
  const send = (session: Session): void =>
    session.notify(directivesNotice, {
      checkInMs: settings.checkin.interval,
      jitterPercent: settings.checkin.jitter_percent,
      convergeMs: settings.checkin.converge_interval,
      answerMs: settings.tuning.keepalive_timeout,
      policyMaxAgeMs: settings.checkin.bundle_max_age,
      maintenanceUntil: session.envoy.maintenanceUntil,
      retentionMs: settings.database.retention,
      updateSerial: session.envoy.updateSerial,
      streamEdit: {
        enabled: settings.stream_edit.enabled,
        allowedPaths: settings.stream_edit.allowed_paths,
        timeoutMs: settings.stream_edit.default_timeout,
      },
    });
  link.onConnect(send);
  envoys.onChange((envoy, changes) => {
    const session = link.sessionOf(envoy.id);
    if (session && ("maintenanceUntil" in changes || "updateSerial" in changes)) send(session);
  });
}

/** Records what envoys say about themselves: a pause on the host, or a policy not enforced. */
export function recordConditions(link: Link, { db, envoys }: LinkDeps): void {
  link.onNotice(conditionNotice, ({ envoy }, condition) => {
    const { pause, policyProblem } = envoy;
    if (isDeepStrictEqual(condition, { pause, policyProblem })) return;
    return db.writeSoon((tx) => envoys.update(tx, envoy, condition));
  });
  link.onResult(pauseResult, (tx, envoy, { at, pause }) => {
    const payload = { envoy_id: envoy.id, at: timestamp(at), by: pause?.by };
    if (!pause) return tx.audit(envoyActor(envoy), "envoy.resume", envoy.hostname, payload);
    const summary = `${envoy.hostname} until ${timestamp(pause.until)}: ${pause.reason}`;
    tx.audit(envoyActor(envoy), "envoy.pause", summary, payload);
  });
}
