import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { deflateSync } from "node:zlib";
import { run, Scratch, succeeding } from "../../../scripts/fleet/mod.ts";
import { DAY, HOUR } from "../../lib/duration.ts";
import { sha256 } from "../../lib/digest.ts";
import { Programs } from "../resources/system/programs.ts";
import { StateFolder } from "../state/folder.ts";
import * as parsers from "./parsers.ts";
import { scansFile, securityTraits } from "./results.ts";
import { runScans } from "./runner.ts";

const UNPACKED = `${
  Deno.env.get("XDG_CACHE_HOME") ?? `${homedir()}/.cache`
}/muster-tests/scanners/usr/bin`;
const NAMES = ["lynis", "debsecan", "clamav", "rkhunter", "aide"];
const recorded = (name) =>
  Deno.readTextFileSync(new URL(`../../../tests/fixtures/scanners/${name}`, import.meta.url));

/** Only the scanners in `settings` are on, whatever else this machine has. */
function scanner(scratch, settings, folder) {
  const off = Object.fromEntries(NAMES.map((name) => [name, { enabled: false }]));
  const state = new StateFolder(
    scratch.write({ "scanners.yaml": JSON.stringify({ ...off, ...settings }) }, "state"),
  );
  const programs = new Programs(new AbortController().signal, [folder, "/usr/bin", "/bin"]);
  return async (now) => {
    const records = await runScans({ state, programs, clock: () => now });
    return Object.fromEntries(Object.entries(records).map(([name, { traits }]) => [name, traits]));
  };
}

Deno.test("what Lynis and rkhunter really printed is read", () => {
  assert.deepEqual(parsers.parseLynis(recorded("lynis-report.dat")), {
    hardening_index: 1,
    warnings: ["AUTH-9204 Multiple users with UID 0 found in passwd file"],
    suggestions: 3,
  });
  const found = parsers.parseRkhunter(recorded("rkhunter-found.txt"));
  assert.deepEqual([found.rootkits, found.names, found.warnings], [1, ["T0rn Rootkit"], [
    "T0rn Rootkit",
  ]]);
  assert.deepEqual(parsers.parseRkhunter(recorded("rkhunter-clean.txt")), {
    rootkits: 0,
    names: [],
    suspicions: 0,
    warnings: [],
  });
});

Deno.test("output without a verdict is never a clean result", () => {
  for (const parse of Object.values(parsers)) assert.throws(() => parse("Segmentation fault\n"));
});

Deno.test("the real ClamAV, AIDE and debsecan, on small local databases", {
  ignore: !existsSync(UNPACKED),
}, async () => {
  using scratch = new Scratch();
  const files = scratch.write(
    { "a: b": "marker", "same": "1", "edited": "1", "gone": "1" },
    "files",
  );
  const at = (name) => scratch.path("db", name);
  const debianPackage = (name) =>
    `Package: ${name}\nStatus: install ok installed\nVersion: 1.0\n\n`;
  scratch.write({
    "clam.hsb": `${sha256("marker")}:6:Test.Marker\n`,
    "aide.conf": `database_in=file:${at("aide.db")}\ndatabase_out=file:${
      at("new.db")
    }\n${files}/ p+sha256\n`,
    "status": ["one", "two"].map(debianPackage).join(""),
    "bookworm": deflateSync(
      "VERSION 1\nCVE-2099-0001,,a\nCVE-2099-0002,,b\n\n" +
        "one,0,S   ,,\none,1,SHRF,2.0,\ntwo,1,SHRF,2.0,\n\none,\n",
    ),
  }, "db");
  await succeeding(run([`${UNPACKED}/aide`, "--init", "--config", at("aide.conf")]));
  Deno.renameSync(at("new.db"), at("aide.db"));
  const scan = scanner(scratch, {
    clamav: { every: "1d", paths: [files], args: ["--database", at("clam.hsb")] },
    aide: { args: ["--config", at("aide.conf")] },
    debsecan: {
      args: [
        "--suite",
        "bookworm",
        "--source",
        `file://${at("")}`,
        "--status",
        at("status"),
        "--config",
        "/dev/null",
      ],
    },
  }, UNPACKED);

  const first = await scan(0);
  const scanned_at = "1970-01-01T00:00:00.000Z";
  assert.deepEqual(first.clamav, {
    scanned: 4,
    infected: 1,
    findings: [`${files}/a: b: Test.Marker.UNOFFICIAL`],
    scanned_at,
  });
  assert.deepEqual(first.aide, {
    differences: 0,
    added: 0,
    removed: 0,
    changed: 0,
    paths: [],
    scanned_at,
  });
  assert.deepEqual(first.debsecan, {
    total: 2,
    fixable: 1,
    cves: {
      "CVE-2099-0002": { packages: ["one", "two"], urgency: "high", remote: true, fixable: true },
      "CVE-2099-0001": { packages: ["one"], urgency: "unrated", remote: false, fixable: false },
    },
    scanned_at,
  });

  scratch.write({ edited: "2", added: "1" }, "files");
  for (const path of [`${files}/gone`, at("clam.hsb")]) Deno.removeSync(path);
  assert.deepEqual(await scan(HOUR), first, "nothing is due");
  const { aide, clamav } = await scan(DAY);
  assert.deepEqual([aide.differences, aide.paths], [
    3,
    ["added", "gone", "edited"].map((name) => `${files}/${name}`),
  ]);
  assert.match(clamav.error, /^clamscan failed/);
  assert.equal(clamav.infected, 1, "a failed scan clears no finding");
});

Deno.test("a scanner runs at the lowest priority, and one that is turned off loses its result", async () => {
  using scratch = new Scratch();
  const bin = scratch.write({ lynis: '#!/bin/sh\necho "hardening_index=$(nice)" > "$6"\n' }, "bin");
  Deno.chmodSync(`${bin}/lynis`, 0o755);
  assert.equal((await scanner(scratch, { lynis: {} }, bin)(0)).lynis.hardening_index, 19);
  await assert.rejects(scanner(scratch, { lynis: { evry: "1d" } }, bin)(0), /Did you mean "every"/);
  assert.deepEqual(await scanner(scratch, {}, bin)(0), {});
});

Deno.test("a result that is long overdue has an error, by the interval now in force", async () => {
  using scratch = new Scratch();
  const bin = scratch.write({ lynis: '#!/bin/sh\necho hardening_index=90 > "$6"\n' }, "bin");
  Deno.chmodSync(`${bin}/lynis`, 0o755);
  const errorAt = (now) =>
    securityTraits(scansFile(new StateFolder(scratch.path("state"))).readIfSound(), now).lynis
      .error;
  await scanner(scratch, { lynis: {} }, bin)(0);
  assert.equal(errorAt(3 * DAY), undefined);
  assert.equal(errorAt(3 * DAY + 1), "it has not run since 1970-01-01T00:00:00.000Z");
  await scanner(scratch, { lynis: { every: "30d" } }, bin)(HOUR);
  assert.equal(errorAt(32 * DAY), undefined);
  assert.match(errorAt(33 * DAY), /has not run since 1970-01-01T00:00/);
});
