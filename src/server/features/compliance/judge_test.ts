import assert from "node:assert/strict";
import * as fc from "fast-check";
import { WHEN_IS_FALSE } from "../../../policy/instances.ts";
import { crateOutcomes } from "./crate_outcomes.ts";
import { judge } from "./judge.ts";
import { evidenceLines } from "./wording.ts";

const DOCUMENT = { id: "1", filename: "policy.pdf", sha256: "0".repeat(64) };
const waiver = (match, at) => ({ match: [match], reason: "Lab", expires: at && { text: "", at } });

/** `results` gives each host's result for one configcrate, or nothing if it does not apply. */
function judged(results, { documents = [], waivers = [], now = 100 } = {}) {
  const fleet = Object.entries(results).map(([hostname, result]) => ({
    id: hostname,
    hostname,
    crates: new Map(result ? [["ssh", { result, detail: "" }]] : []),
    checks: new Map(),
  }));
  const control = { id: "a", title: "A", checks: [] };
  return judge({ control, configcrates: ["ssh"], documents, waivers, fleet, now }).report;
}

Deno.test("a control takes the status of its worst host", () => {
  for (
    const [results, more, status] of [
      [{}, {}, "no_evidence"],
      [{ a: undefined }, {}, "no_evidence"],
      [{ a: "passed", b: undefined }, {}, "satisfied"],
      [{ a: "passed", b: "unknown" }, {}, "no_evidence"],
      [{ a: "unknown", b: "failed" }, {}, "not_satisfied"],
      [{}, { documents: [DOCUMENT] }, "satisfied"],
      [{ a: "failed" }, { documents: [DOCUMENT] }, "not_satisfied"],
      [{ "a": "passed", "lab-1": "failed" }, { waivers: [waiver("LAB-*")] }, "waived"],
      [{ "a": "failed", "lab-1": "failed" }, { waivers: [waiver("lab-*")] }, "not_satisfied"],
      [{ a: "passed" }, { waivers: [waiver("*")] }, "satisfied"],
      [{}, { waivers: [waiver("*")], documents: [DOCUMENT] }, "satisfied"],
      [{}, { waivers: [waiver("*")] }, "waived"],
      [{}, { waivers: [waiver("lab-*")] }, "no_evidence"],
      [{ a: "failed" }, { waivers: [waiver("*", 101)] }, "waived"],
      [{ a: "failed" }, { waivers: [waiver("*", 100)] }, "not_satisfied"],
      [{}, { waivers: [waiver("*", 100)] }, "no_evidence"],
    ]
  ) assert.equal(judged(results, more).status, status, JSON.stringify([results, more]));
});

Deno.test("a satisfied control always names evidence, and has no host that did not pass", () => {
  const results = fc.dictionary(
    fc.constantFrom("a", "b", "c"),
    fc.constantFrom("passed", "passed", "failed", "unknown", undefined),
  );
  const more = fc.record({
    documents: fc.subarray([DOCUMENT]),
    waivers: fc.subarray([waiver("*"), waiver("a")]),
  });
  fc.assert(
    fc.property(results, more, (results, more) => {
      const report = judged(results, more);
      if (report.status !== "satisfied") return;
      assert.ok(evidenceLines(report).length > 0);
      assert.ok(Object.values(results).every((own) => own === "passed" || !own));
    }),
    { seed: 1 },
  );
});

Deno.test("a configcrate that had nothing to do on a host is no evidence there", () => {
  const outcomes = crateOutcomes({
    resources: [
      { configcrate: "idle", action: "noop", summary: WHEN_IS_FALSE },
      { configcrate: "repaired", action: "updated" },
      { configcrate: "held", name: "a", action: "skipped", summary: "because b/c failed" },
    ],
  });
  assert.deepEqual([...outcomes].map(([name, { result }]) => [name, result]), [[
    "repaired",
    "passed",
  ], ["held", "failed"]]);
});
