import assert from "node:assert/strict";
import * as fc from "fast-check";
import { exposureOf } from "./exposure.ts";
import { postureOf, scoreOf } from "./score.ts";

const scored = (traits, more) =>
  scoreOf({
    exposure: exposureOf(traits),
    lastRun: null,
    offline: false,
    cvssOf: () => undefined,
    now: 0,
    ...more,
  });
const cve = (urgency, remote) => ({ packages: [], urgency, remote, fixable: true });
const TROUBLED = {
  security: {
    rkhunter: { rootkits: 1, names: ["T0rn"] },
    clamav: { scanned: 9, infected: 1, findings: ["/a"], error: "timed out" },
    aide: { differences: 1, added: 1, removed: 0, changed: 0, paths: ["/b"] },
    lynis: { hardening_index: 61 },
    debsecan: {
      total: 9,
      fixable: 8,
      cves: { a: cve("high", true), b: cve("high", false), c: cve("low", true) },
    },
  },
  updates: { count: 11 },
  reboot_required: { required: true },
  ssh: { installed: true, permit_root_login: "yes", password_authentication: "yes" },
  firewall: { backend: "none" },
  users: { root: { uid: 0 }, toor: { uid: 0 } },
  certificates: { "/c": { expires_at: "1970-01-02T00:00:00Z" } },
};

Deno.test("each factor has its points", () => {
  const { score, level, factors } = scored(TROUBLED, {
    lastRun: { status: "degraded", drift: "diverged" },
    offline: true,
  });
  assert.deepEqual([score, level], [100, "critical"]);
  assert.deepEqual(Object.fromEntries(factors.map(({ name, points }) => [name, points])), {
    rootkit: 75,
    malware: 50,
    critical_cves: 25,
    file_integrity: 15,
    convergence: 15,
    superusers: 15,
    hardening: 10,
    drift: 10,
    offline: 10,
    ssh_root_login: 10,
    firewall: 10,
    failed_scans: 5,
    reboot: 5,
    ssh_passwords: 5,
    certificates: 5,
    high_cves: 4,
    updates: 3,
    fixable_cves: 2,
    ceiling: -174,
  });
});

Deno.test("the factors of any host add up to its score", () => {
  const some = (map) => fc.subarray(Object.entries(map)).map(Object.fromEntries);
  fc.assert(
    fc.property(
      some(TROUBLED),
      some(TROUBLED.security),
      fc.jsonValue(),
      (traits, security, junk) => {
        const { score, factors } = scored({
          ssh: junk,
          users: junk,
          certificates: junk,
          ...traits,
          security,
        });
        assert.equal(factors.reduce((sum, { points }) => sum + points, 0), score ?? 0);
        assert.ok(score <= 100 && factors.every(({ detail, points }) => detail && points !== 0));
      },
    ),
    { seed: 1 },
  );
});

Deno.test("a host with no data is unscored, and counts in no level", () => {
  const failed = { error: "not collected" };
  const none = scored({
    os: { family: "debian" },
    users: failed,
    ssh: failed,
    security: { lynis: failed },
  }, { offline: true });
  assert.deepEqual([none.score, none.level, none.factors], [null, "unscored", []]);
  assert.deepEqual(postureOf([none, scored({ firewall: { backend: "none" } })]), {
    total_envoys: 2,
    scored_envoys: 1,
    avg_score: 10,
    max_score: 10,
    distribution: { low: 1, medium: 0, high: 0, critical: 0 },
  });
  assert.equal(postureOf([none]).avg_score, null);
});
