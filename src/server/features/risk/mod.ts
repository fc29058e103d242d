import { api } from "../../../contract/api.ts";
import type { InsuranceReport, RiskDay, RiskScore } from "../../../contract/risk.ts";
import { type Clock, dateOf } from "../../../lib/clock.ts";
import { attachment } from "../../../lib/disposition.ts";
import { DAY } from "../../../lib/duration.ts";
import { describeError, MusterError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { slicer } from "../../../lib/timers.ts";
import { type Finding, pass, skip, warn } from "../../platform/checks.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Events } from "../../platform/events.ts";
import { type Feature, snapshotDaily } from "../../platform/feature.ts";
import { download } from "../../platform/http/download.ts";
import { handle } from "../../platform/http/handler.ts";
import { paperHtml, paperPolicy } from "../../platform/paper/html.tsx";
import type { Settings } from "../../platform/settings/schema.ts";
import { convergenceOf, type Envoy, type Registry } from "../envoys/mod.ts";
import type { TraitChanges } from "../traits/mod.ts";
import { raiseAlarms } from "./alarms.ts";
import { Exposures } from "./exposure.ts";
import { INSURANCE_DAYS, insurancePaper, insuranceReport } from "./insurance.ts";
import { Nvd } from "./nvd.ts";
import { riskPages } from "./pages/mod.tsx";
import { postureOf, scoreOf } from "./score.ts";
import { daysBetween, saveDay } from "./store.ts";

export { riskMigrations } from "./store.ts";

interface Deps {
  db: Database;
  envoys: Registry;
  traits: TraitChanges;
  events: Events;
  settings: Pick<Settings, "branding" | "checkin" | "risk">;
  clock: Clock;
  log: Log;
}

const KEPT_DAYS = 365;

/** Risk scores and their history, and the alarms that hosts' scanners raise. */
export function createRisk({ db, envoys, traits, events, settings, clock, log }: Deps): Feature {
  const exposures = new Exposures(db, traits);
  const eachHost = async <T>(work: (envoy: Envoy) => T): Promise<T[]> => {
    const [pause, results] = [slicer(), [] as T[]];
    for (const envoy of envoys.active()) {
      results.push(work(envoy));
      await pause();
    }
    return results;
  };
  const review = (envoy: Envoy): Promise<void> =>
    db.writeSoon((tx) => {
      if (envoy.revokedAt !== null) return;
      raiseAlarms(tx, events, { envoy, exposure: exposures.of(envoy.id), cvssOf: nvd.cvssOf });
    }).catch((error) => log.error("raising alarms failed", { error: describeError(error) }));
  const reviewAll = async (): Promise<void> => void await Promise.all(await eachHost(review));
  const nvd: Nvd = new Nvd({
    db,
    settings: settings.risk.nvd,
    async wanted(): Promise<Set<string>> {
      const ids = new Set<string>();
      await eachHost(({ id }) => exposures.of(id).debsecan?.cves.forEach((cve) => ids.add(cve.id)));
      return ids;
    },
    onCritical: reviewAll,
    clock,
    log,
  });
  traits.onChange((groups, envoyId) => {
    if (!groups.includes("security")) return;
    void review(envoys.require(envoyId));
    nvd.wake();
  });

  const score = (envoy: Envoy): RiskScore => {
    const { id, hostname, lastRun } = envoy;
    const now = clock();
    const offline =
      convergenceOf(envoy, { now, intervalMs: settings.checkin.interval }) === "offline";
    return {
      envoy_id: id,
      hostname,
      ...scoreOf({ exposure: exposures.of(id), lastRun, offline, cvssOf: nvd.cvssOf, now }),
    };
  };
  const today = (hosts: RiskScore[]): RiskDay => ({ date: dateOf(clock()), ...postureOf(hosts) });
  const history = (hosts: RiskScore[], daysBefore: number): RiskDay[] => {
    const last = today(hosts);
    return [...daysBetween(db, dateOf(clock() - daysBefore * DAY), last.date), last];
  };
  const insurance = async (preparedBy: string): Promise<InsuranceReport> => {
    const hosts = await eachHost(score);
    return insuranceReport({
      organization: settings.branding.org_name ?? "",
      preparedBy,
      hosts,
      osFamilies: hosts.map(({ envoy_id }) => exposures.of(envoy_id).osFamily),
      history: history(hosts, INSURANCE_DAYS),
      now: clock(),
    });
  };
  const examine = (): Finding => {
    if (!settings.risk.nvd.api_key) return skip("risk.nvd.api_key is not set");
    return nvd.problem
      ? warn(nvd.problem, "Check risk.nvd.api_key and risk.nvd.url.")
      : pass("no request is failing");
  };

  return {
    pages: riskPages,
    checks: [{ name: "nvd", scope: "server", run: examine }],
    routes: [
      handle(api.fleetRisk, async ({ query }) => {
        const hosts = await eachHost(score);
        const ranked = hosts.filter(({ score }) => score !== null).sort((a, b) =>
          b.score! - a.score!
        );
        return { ...postureOf(hosts), top_risks: ranked.slice(0, query.limit) };
      }),
      handle(api.envoyRisk, ({ params }) => score(requireForRisk(envoys, params.envoyID))),
      handle(
        api.riskHistory,
        async ({ query }) => ({ history: history(await eachHost(score), query.days - 1) }),
      ),
      handle(api.insuranceReport, async ({ query, caller }) => {
        const report = await insurance(caller.name);
        const file = { filename: `${report.report_id}.json`, type: "application/json" };
        return query.download ? download(JSON.stringify(report, null, 2), file) : report;
      }),
      handle(api.insurancePage, async ({ query, caller }) => {
        const report = await insurance(caller.name);
        const filename = `${report.report_id}.html`;
        const headers = {
          "content-security-policy": `${paperPolicy()}; frame-ancestors 'none'`,
          "content-disposition": attachment(filename).replace(
            "attachment",
            query.download ? "$&" : "inline",
          ),
        };
        const page = await paperHtml(insurancePaper(report));
        return download(page, { filename, type: "text/html; charset=utf-8", headers });
      }),
    ],
    async run(signal): Promise<void> {
      await Promise.all([
        nvd.run(signal),
        snapshotDaily({ name: "recording risk", log, signal }, async () => {
          const day = today(await eachHost(score));
          db.write((tx) => saveDay(tx, day, dateOf(clock() - KEPT_DAYS * DAY)));
          // For a report that was stored just before a crash.
          await reviewAll();
        }),
      ]);
    },
  };
}

/** This route's 404 also carries its message as `error`. */
function requireForRisk(envoys: Registry, reference: string): Envoy {
  try {
    return envoys.require(reference);
  } catch (cause) {
    const error = describeError(cause);
    throw new MusterError("notFound", error, { fields: { error } });
  }
}
