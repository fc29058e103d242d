/** CVSS scores from the National Vulnerability Database, by its CVE API 2.0. */
import { z } from "zod/v4";
import type { Clock } from "../../../lib/clock.ts";
import { DAY, HOUR, SECOND } from "../../../lib/duration.ts";
import { describeError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { Bell, sleep } from "../../../lib/timers.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { CvssOf } from "./score.ts";
import { loadRatings, type Rating, saveRating } from "./store.ts";

interface Deps {
  db: Database;
  settings: Settings["risk"]["nvd"];
  /** The ids that the fleet has. */
  wanted(): Promise<Set<string>>;
  /** Called when a CVE has become critical. */
  onCritical(): Promise<void>;
  clock: Clock;
  log: Log;
}

const CVE_ID = /^CVE-\d{4}-\d{4,12}$/;
const FRESH_MS = { scored: 30 * DAY, unscored: DAY };
const TIMEOUT_MS = 30 * SECOND;

const metrics = z.array(
  z.object({ type: z.string(), cvssData: z.object({ baseScore: z.number() }) }),
).default([]);
const answer = z.object({
  vulnerabilities: z.array(z.object({
    cve: z.object({
      metrics: z.object({
        cvssMetricV40: metrics,
        cvssMetricV31: metrics,
        cvssMetricV30: metrics,
        cvssMetricV2: metrics,
      }).optional(),
    }),
  })),
});

/** Asks about one CVE at a time, at a set pace, and keeps each answer in the database. */
export class Nvd {
  /** Why the last request failed, or empty. */
  problem = "";
  readonly #bell = new Bell();
  #loaded: Map<string, Rating> | undefined;
  #retryAfterMs = 0;

  constructor(private readonly deps: Deps) {}

  /** Without a key, old answers are not used either, since nothing would renew them. */
  readonly cvssOf: CvssOf = (id) =>
    this.deps.settings.api_key ? this.#ratings.get(id)?.cvss ?? undefined : undefined;

  /** Says that the fleet may have new CVEs. */
  wake(): void {
    this.#bell.ring();
  }

  async run(signal: AbortSignal): Promise<void> {
    const { settings, log } = this.deps;
    for (let failures = 0; settings.api_key && !signal.aborted;) {
      try {
        await this.#catchUp(signal);
        [failures, this.problem] = [0, ""];
        // Each round looks at every host, so a busy fleet must not start one for each report.
        await sleep(10 * settings.request_interval, signal);
        await this.#bell.wait(HOUR, signal);
      } catch (error) {
        if (signal.aborted) return;
        if (this.problem === "") failures = 0;
        this.problem = describeError(error);
        log.warn("CVEs are not being rated", { error: this.problem });
        const waitMs = Math.max(
          this.#retryAfterMs,
          settings.request_interval * 8 * 2 ** failures++,
        );
        await sleep(Math.min(HOUR, waitMs), signal);
      }
    }
  }

  get #ratings(): Map<string, Rating> {
    return this.#loaded ??= loadRatings(this.deps.db);
  }

  async #catchUp(signal: AbortSignal): Promise<void> {
    const { db, settings, clock } = this.deps;
    const fetchedAt = (id: string): number => this.#ratings.get(id)?.fetched_at ?? 0;
    const due = [...await this.deps.wanted()]
      .filter((id) =>
        CVE_ID.test(id) &&
        clock() - fetchedAt(id) >= FRESH_MS[this.cvssOf(id) === undefined ? "unscored" : "scored"]
      )
      .sort((a, b) => fetchedAt(a) - fetchedAt(b));
    for (const id of due) {
      const rating = { id, cvss: await this.#fetch(id, signal), fetched_at: clock() };
      const wasCritical = (this.cvssOf(id) ?? 0) >= 9;
      db.write((tx) => saveRating(tx, rating));
      this.#ratings.set(id, rating);
      this.problem = "";
      if (!wasCritical && (rating.cvss ?? 0) >= 9) await this.deps.onCritical();
      await sleep(settings.request_interval, signal);
    }
  }

  async #fetch(id: string, signal: AbortSignal): Promise<number | null> {
    const { url: base, api_key } = this.deps.settings;
    const url = new URL(base);
    url.searchParams.set("cveId", id);
    const response = await fetch(url, {
      headers: { apiKey: api_key! },
      redirect: "manual",
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    }).catch(() => {
      throw new Error(`cannot reach ${url.origin}`);
    });
    this.#retryAfterMs = Number(response.headers.get("retry-after")) * SECOND || 0;
    if (!response.ok) {
      await response.body?.cancel();
      // An unknown CVE is an empty list. A 404 is how the NVD refuses a key.
      throw new Error(`the NVD answered ${response.status}`);
    }
    const parsed = answer.safeParse(await response.json().catch(() => undefined));
    if (!parsed.success) throw new Error(`${url.origin} does not answer as the NVD does`);
    const all = Object.values(parsed.data.vulnerabilities[0]?.cve.metrics ?? {});
    const newest = all.find((version) => version.length > 0);
    return (newest?.find(({ type }) => type === "Primary") ?? newest?.[0])?.cvssData.baseScore ??
      null;
  }
}
