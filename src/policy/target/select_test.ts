import assert from "node:assert/strict";
import { parseTarget } from "./parse.ts";
import { selectHosts } from "./select.ts";

const HOSTS = [
  { hostname: "db-1", tags: [], traits: ["os.family=redhat", "cpu.model=A, B"] },
  { hostname: "web-1", tags: ["canary"], traits: ["os.family=debian"] },
  { hostname: "web-2.example.org", tags: [], traits: ["os.family=debian"] },
  { hostname: "web-3", tags: ["canary"], traits: ["os.family=redhat"] },
];

Deno.test("plain terms add, & narrows and ! removes, in any order", async () => {
  const withTrait = (hosts, condition) => hosts.filter(({ traits }) => traits.includes(condition));
  const cases = {
    "*": "db-1 web-1 web-2.example.org web-3",
    "WEB-1., db-1,": "db-1 web-1",
    "web-*,web-1": "web-1 web-2.example.org web-3",
    "{db,web}-1,web-[!12]": "db-1 web-1 web-3",
    "os.family=redhat": "db-1 web-3",
    "cpu.model=A\\, B": "db-1",
    "web-*,&tag:canary,&os.family=debian": "web-1",
    "!tag:canary, web-*": "web-2.example.org",
    "web-1,! web-1,web-1": "",
    "web": "",
  };
  for (const [text, expected] of Object.entries(cases)) {
    const chosen = await selectHosts(parseTarget(text), HOSTS, withTrait);
    assert.equal(chosen.map(({ hostname }) => hostname).join(" "), expected, text);
  }
});

Deno.test("a target that could mean something else is refused by name", () => {
  const cases = [
    ["", /no term that adds/],
    ["!db-*", /no term that adds/],
    ["web-1 web-2", /"web-1 web-2", which is not a hostname/],
    ["*,!", /"", which is not/],
    ["*,!db-[12", /"db-\[12", which is not/],
    ["*,!!db-*", /which is not/],
    ["os.family!=debian", /not a trait's path/],
    ["os.family==debian", /not a trait's path/],
    ["tag:", /not one tag's name/],
    ["web-{1..12}", /range/],
    ["*a*a*a*a*b", /at most 4 stars/],
    ["a*,".repeat(65), /at most 64 globs/],
    ["a".repeat(300_000), /at most 262,144 characters/],
  ];
  for (const [text, message] of cases) {
    assert.throws(() => parseTarget(text, "canary"), { status: 400, message }, text.slice(0, 40));
    assert.throws(() => parseTarget(text, "canary"), { message: /^"canary" / });
  }
  assert.equal(parseTarget("web-1,".repeat(5000)).adds.length, 5000);
});
