import assert from "node:assert/strict";
import { loadTree } from "../tree/load.ts";
import { BUILT_IN_SLUGS, builtInChecks, builtInFramework } from "./built_in.ts";
import { runCheck } from "./check.ts";

async function load(files) {
  const entries = Object.entries(files).map(([path, content]) => {
    const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
    return [path, { size: bytes.length, chunks: () => [bytes] }];
  });
  return (await loadTree(new Map(entries))).tree.compliance;
}
const idsOf = ({ controls }) => [...controls.values()].map(({ id }) => id);

const CATALOG = {
  catalog: {
    metadata: { title: "A\ncatalog", version: "1.10" },
    groups: [{
      controls: [{
        id: "ac-2",
        title: "Accounts",
        controls: [
          { id: "ac-2.1", title: "Automated" },
          { id: "ac-2.10", title: "Gone", props: [{ name: "status", value: "withdrawn" }] },
        ],
      }],
      groups: [{ controls: [{ id: "au-1", title: "Policy" }] }],
    }],
  },
};

Deno.test("each built-in framework has as many controls as its standard", () => {
  assert.deepEqual(
    Object.fromEntries(BUILT_IN_SLUGS.map((slug) => [slug, builtInFramework(slug).controls.size])),
    {
      "nist-800-53": 177,
      "nist-csf": 106,
      "cis-v8": 153,
      "soc2": 38,
      "hipaa": 46,
      "pci-dss": 63,
      "iso-27001": 93,
    },
  );
});

Deno.test("tags and waivers take any spelling of a control", async () => {
  const { tags, waivers, catalog } = await load({
    "configcrates/a.yaml": "compliance: { NIST-800-53: CM-06, cis-v8: [4.10, 4.1], high: AC-2(1) }",
    "frameworks/High.json": `\ufeff${JSON.stringify(CATALOG)}`,
    "frameworks/same.yml": JSON.stringify(CATALOG),
    "waivers.yaml":
      "waivers: [{ framework: soc2, control: cc6.1, reason: Lab, expires: 2030-01-31 }]",
  });
  assert.deepEqual(tags.get("a").map(({ control_id }) => control_id), [
    "cm-6",
    "4.10",
    "4.1",
    "ac-2.1",
  ]);
  for (const slug of ["high", "same"]) {
    assert.deepEqual(idsOf(catalog.require(slug)), ["ac-2", "ac-2.1", "au-1"]);
  }
  assert.deepEqual(
    [waivers[0].control_id, waivers[0].match, waivers[0].expires.at],
    ["CC6.1", ["*"], Date.parse("2030-02-01T00:00:00Z")],
  );
});

Deno.test("what is wrong with frameworks, tags and waivers is named, with its place", async () => {
  const waiver = (more) => ({ "waivers.yaml": `waivers:\n- { framework: soc2, ${more} }` });
  const own = (more) => ({ "frameworks/own.yaml": `title: Own\n${more}` });
  for (
    const [files, message] of [
      [
        { "configcrates/a.yaml": "compliance: { soc: [] }" },
        /a.yaml:1:\d+: there is no framework "soc". Did you mean "soc2"/,
      ],
      [
        { "configcrates/a.yaml": "compliance:\n  nist-800-53: [cm-66]" },
        /a.yaml:2:17: nist-800-53 has no control "cm-66"/,
      ],
      [{ "configcrates/a.yaml": "compliance: [cm-6]" }, /"compliance" must be a map/],
      [waiver("control: CC6.1"), /"reason" is required/],
      [
        waiver("control: CC6.1, reason: a, expires: 01/02/2030"),
        /must be a date such as 2030-01-31/,
      ],
      [waiver("control: CC6.1, reason: a, expires: 2030-02-30"), /must be a date/],
      [own("controls: { a: { title: A, checks: [no-malwar] } }"), /Did you mean "no-malware"/],
      [own("controls: { a-1: A, A-01: B }"), /another spelling of "a-1"/],
      [
        own("controls: { a: A }\nchecks: { b: { title: B, passes: 'true' } }"),
        /must name the traits/,
      ],
      [{ "frameworks/a.json": "{" }, /not valid JSON/],
      [{ "frameworks/a.json": '{"profile":{}}' }, /OSCAL profile/],
      [{ "frameworks/a.json": '{"catalog":{}}' }, /metadata" is required/],
    ]
  ) await assert.rejects(load(files), { message });
});

Deno.test("a check passes only on traits that are reported and current", () => {
  const result = (name, traits) => runCheck(builtInChecks().get(name), traits)?.result;
  const ssh = (more) => result("ssh-no-root-password", { ssh: { installed: true, ...more } });
  assert.equal(ssh({ permit_root_login: "no" }), "passed");
  assert.equal(ssh({ permit_root_login: "yes" }), "failed");
  assert.equal(ssh({ permit_root_login: null }), "unknown");
  assert.equal(ssh({ permit_root_login: "no", error: "timed out" }), "unknown");
  assert.equal(ssh({ installed: false }), undefined);
  assert.equal(
    result("no-malware", { security: { clamav: { infected: 0, error: "x" } } }),
    "unknown",
  );
  assert.equal(
    result("no-cleartext-services", { listening_ports: { exposed_tcp: [23] } }),
    "failed",
  );
  for (const name of builtInChecks().keys()) assert.notEqual(result(name, {}), "passed", name);
});
