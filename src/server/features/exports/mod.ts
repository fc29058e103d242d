import { api } from "../../../contract/api.ts";
import type { Clock } from "../../../lib/clock.ts";
import { DAY } from "../../../lib/duration.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import { jsonStream } from "../../platform/http/streams.ts";
import { requireExport } from "../../platform/settings/compliance.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Config } from "../config/mod.ts";
import { convergenceOf, type Registry } from "../envoys/mod.ts";
import type { RunStore } from "../runs/mod.ts";
import { cmdbRecord } from "./cmdb.ts";
import { siemEvents } from "./siem.ts";

interface Deps {
  db: Reader;
  envoys: Registry;
  runs: RunStore;
  policyOf: Config["policyOf"];
  settings: Pick<Settings, "checkin" | "export">;
  clock: Clock;
}

/** Records that a SIEM or a CMDB fetches. */
export function createExports(deps: Deps): Feature {
  const { db, envoys, policyOf, settings, clock } = deps;
  return {
    routes: [
      handle(api.exportSiem, async ({ query: { since, envoy: hostname, after, limit } }) => {
        requireExport(settings.export, "siem");
        const from = since ? Date.parse(since) : after ? 0 : clock() - DAY;
        return jsonStream(
          (await siemEvents(deps, { since: from, hostname, after, limit })).values(),
        );
      }),
      handle(api.exportCmdb, ({ query }) => {
        requireExport(settings.export, "cmdb");
        const moment = { now: clock(), intervalMs: settings.checkin.interval };
        return jsonStream(
          envoys.active().values()
            .map((envoy) => ({
              envoy,
              status: convergenceOf(envoy, moment),
              environment: policyOf(envoy)?.environment ?? "",
            }))
            .filter(({ status }) => status === (query.status ?? status))
            .filter(({ environment }) => environment === (query.environment ?? environment))
            .map((host) => cmdbRecord(db, host)),
        );
      }),
    ],
  };
}
