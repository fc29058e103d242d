import { api } from "../../../contract/api.ts";
import { timestamp, timestampOrNull } from "../../../lib/clock.ts";
import { MusterError } from "../../../lib/errors.ts";
import { count } from "../../../lib/text.ts";
import type { Caller } from "../../platform/caller.ts";
import type { Database } from "../../platform/database/database.ts";
import { handle, type Handler } from "../../platform/http/handler.ts";
import type { Envoy } from "./envoy.ts";
import type { Registry } from "./registry.ts";
import { convergenceOf, type Moment, viewOf } from "./status.ts";

interface Deps {
  db: Database;
  envoys: Registry;
  moment(): Moment;
}

export function readingRoutes({ envoys, moment }: Deps): Handler[] {
  return [
    handle(api.listEnvoys, ({ query: { includeRevoked, limit, offset } }) => {
      const listed = includeRevoked ? envoys.all() : envoys.active();
      const at = moment();
      const page = listed.slice(offset, offset + limit).map((envoy) => viewOf(envoy, at));
      const nextOffset = offset + page.length;
      const total = listed.length;
      return { envoys: page, total, offset, limit, hasMore: nextOffset < total, nextOffset };
    }),

    handle(api.getEnvoy, ({ params }) => viewOf(envoys.requireHere(params.id), moment())),

    handle(api.getTags, ({ params }) => {
      const { id, tags } = envoys.requireHere(params.id);
      return { id, tags };
    }),

    handle(api.getEnvoyCompliance, ({ params }) => {
      const envoy = envoys.requireHere(params.id);
      const convergence = convergenceOf(envoy, moment());
      return {
        envoy_id: envoy.id,
        hostname: envoy.hostname,
        status: convergence === "converged" ? "compliant" as const : convergence,
        last_run_at: timestampOrNull(envoy.lastRunAt),
      };
    }),

    handle(
      api.fleetPublicKeys,
      () => Object.fromEntries(envoys.active().map((envoy) => [envoy.hostname, envoy.publicKey])),
    ),
  ];
}

export function changingRoutes({ db, envoys, moment }: Deps): Handler[] {
  const requestUpdate = (caller: Caller, chosen: Envoy[], summary: string) =>
    db.write((tx) => {
      envoys.requestUpdate(tx, chosen);
      tx.audit(caller, "envoy.update", summary);
      return { status: "requested" as const, count: chosen.length };
    });

  return [
    handle(api.setTags, ({ params, body, caller }) =>
      db.write((tx) => {
        const envoy = envoys.requireActive(params.id);
        const tags = [...new Set(body.tags)];
        envoys.update(tx, envoy, { tags });
        const summary = `${envoy.hostname}: ${tags.join(", ") || "no tags"}`;
        tx.audit(caller, "envoy.tags", summary, { envoy_id: envoy.id, tags });
        return { id: envoy.id, tags };
      })),

    handle(api.setMaintenance, ({ params, body, caller }) =>
      db.write((tx) => {
        const envoy = envoys.requireActive(params.id);
        const maintenanceUntil = Date.parse(body.until);
        if (maintenanceUntil <= moment().now) {
          throw new MusterError(
            "invalid",
            `"until" must be in the future, and ${body.until} is not`,
          );
        }
        envoys.update(tx, envoy, { maintenanceUntil });
        const until = timestamp(maintenanceUntil);
        const summary = `${envoy.hostname} until ${until}`;
        tx.audit(caller, "envoy.maintenance", summary, { envoy_id: envoy.id, until });
        return { id: envoy.id, until };
      })),

    handle(api.clearMaintenance, ({ params, caller }) =>
      db.write((tx) => {
        const envoy = envoys.requireActive(params.id);
        envoys.update(tx, envoy, { maintenanceUntil: null });
        tx.audit(caller, "envoy.maintenance_cleared", envoy.hostname, { envoy_id: envoy.id });
        return { id: envoy.id, until: null };
      })),

    handle(api.updateEnvoy, ({ params, caller }) => {
      const envoy = envoys.requireActive(params.id);
      return requestUpdate(caller, [envoy], envoy.hostname);
    }),

    handle(api.updateAllEnvoys, ({ caller }) => {
      const all = envoys.active();
      return requestUpdate(caller, all, `the whole fleet of ${count(all.length, "envoy")}`);
    }),

    handle(api.revokeEnvoy, ({ params, caller }) => {
      const envoy = envoys.requireActive(params.id);
      db.write((tx) => envoys.revoke(tx, envoy, { by: caller, now: moment().now }));
      return viewOf(envoy, moment());
    }),
  ];
}
