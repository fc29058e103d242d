import { Buffer } from "node:buffer";
import * as fs from "node:fs";
import * as fc from "fast-check";
import { Workbench } from "../../../../tests/support/local_run.ts";
import { assert, isRoot } from "../../../../tests/support/mod.ts";
import { Dice } from "../../../../tests/support/odd_values.ts";
import { TextLines } from "./text_lines.ts";

const line = (more) => ({ type: "line", line: "k 1", ...more });
const block = (more) => ({ type: "block", marker: "m", content: "new\n", ...more });
const ini = (more) => ({ type: "ini", section: "s", key: "k", value: "1", ...more });
const [BEGIN, END] = ["# BEGIN muster: m", "# END muster: m"];

// The files are written one byte a character. A pattern stands for a refusal.
const EDITS = [
  [line({ match: "^#?k " }), "\xe9\r\n#k 0\nz\r\nk 2\r\n", "\xe9\r\nk 1\nz\r\n"],
  [line(), "\xef\xbb\xbfk 1\r\n", "\xef\xbb\xbfk 1\r\n"],
  [line(), "a\r\nb", "a\r\nb\r\nk 1"],
  [line({ line: "" }), "a", "a\n\n"],
  [line({ line: "é $&", match: "^é" }), "\xc3\xa9\n", "\xc3\xa9 $&\n"],
  [line({ after: "^a" }), "a\na\nb\n", "a\na\nk 1\nb\n"],
  [line({ before: "^a" }), "\xef\xbb\xbfa\na\n", "\xef\xbb\xbfk 1\na\na\n"],
  [line({ state: "absent" }), "k 1\nk 11\nk 1\n", "k 11\n"],
  [line(), "\xff\xfek\0", /binary or UTF-16/],
  [block(), `\xff\r\n${BEGIN}\r\na\r\nb\r\n${END}\r\nz`, `\xff\r\n${BEGIN}\r\nnew\r\n${END}\r\nz`],
  [block({ state: "absent" }), `a\n${BEGIN}\nb\n${END}\nz\n`, "a\nz\n"],
  [block(), `a\n${BEGIN}\nmine\n`, /do not pair up, from line 2/],
  [block(), `${END}\nmine\n${BEGIN}\n`, /do not pair up/],
  [block({ content: END }), "", /own marker/],
  [ini(), "k=0\n[s] ; c\n  k\t= '#' # why\n[t]\nk=0", "k=0\n[s] ; c\n  k\t= 1 # why\n[t]\nk=0"],
  [ini(), "[s]\nk = 10\n;k = 3\n[s]\nk = 2\n", "[s]\nk = 1\n;k = 3\n[s]\n"],
  [ini(), "[s]\r\na=b\r\n\r\n; t\r\n[t]\r\n", "[s]\r\na=b\r\nk=1\r\n\r\n; t\r\n[t]\r\n"],
  [ini(), "[t]\nbare\n", "[t]\nbare\n\n[s]\nk = 1\n"],
  [ini({ section: undefined }), "[s]\nk=0\n", "k=1\n[s]\nk=0\n"],
  [ini({ value: "" }), "[s]\nk=0 ; c\n", "[s]\nk=\n"],
  [ini({ value: "a ;b" }), "[s]\nk\n", "[s]\nk=a ;b\n"],
  [ini(), "[s\nk=0\n", /line 1 is not a section's heading/],
  [ini(), "[s]\nk=a \\\n b\n", /spans several lines/],
  [ini(), "[s]\nk = a\n    b[c=1]\n", /spans several lines/],
  [ini({ state: "absent" }), "[s]\nk =\n\ta==1\n", /spans several lines/],
  [ini(), "[s]\na = x\n    y\n\n[t]\n", "[s]\na = x\n    y\nk = 1\n\n[t]\n"],
  [ini(), "[s]\na=x \\\n k=0 \\\n [z\n", "[s]\na=x \\\n k=0 \\\n [z\nk=1\n"],
  [ini(), "[s]\na=x \\\n", /continued past the end/],
  [ini(), "[t]\na=C:\\x\\\n  [s]\n  b=0\n    k=0\n", "[t]\na=C:\\x\\\n  [s]\n  b=0\n    k=1\n"],
  [line({ match: "^k" }), "k 0\rz\r", /end in CR alone/],
  [line({ validate: "! grep k '%s'" }), "a\n", /validate command exited with 1/],
  [{ type: "file", content: "new", validate: "grep old %s" }, "old", /validate command exited/],
];

Deno.test("an edit changes its own lines, once, and no other byte", async () => {
  using bench = new Workbench();
  for (const [resource, before, after] of EDITS) {
    const about = JSON.stringify([resource, before]);
    bench.write({ "host/f": Buffer.from(before, "latin1") });
    fs.chmodSync(bench.at("f"), 0o640);
    const run = () => bench.one({ path: "$HOST/f", ...resource });
    const { error } = await run();
    const refused = after instanceof RegExp;
    if (refused) assert.match(error, after, about);
    else assert.equal((await run()).action, "noop", about);
    assert.equal(fs.readFileSync(bench.at("f"), "latin1"), refused ? before : after, about);
    assert.equal(fs.statSync(bench.at("f")).mode & 0o777, 0o640);
    assert.deepEqual(fs.readdirSync(bench.at("")), ["f"]);
  }
});

Deno.test("a mangled file is edited once, or refused and left as it was", async () => {
  using bench = new Workbench();
  const dice = new Dice(1);
  const edits = EDITS.filter(([{ validate }]) => !validate);
  for (let round = 0; round < 80; round++) {
    const [resource, usual] = dice.pick(edits);
    const before = Buffer.from(dice.mangle(usual), "latin1");
    const about = JSON.stringify([resource, before.toString("latin1", 0, 200)]);
    bench.write({ "host/f": before });
    const run = () => bench.one({ path: "$HOST/f", ...resource });
    const { error } = await run();
    if (error) {
      assert.doesNotMatch(error, /call stack|Cannot read prop|is not (a function|iterable)/, about);
      assert.deepEqual(fs.readFileSync(bench.at("f")), before, about);
    } else assert.equal((await run()).action, "noop", about);
  }
});

Deno.test("any bytes come back from lines as they went in", () => {
  const pieces = fc.array(fc.constantFrom("\n", "\r", "\r\n", "a", "\xff", "\xef\xbb\xbf"));
  fc.assert(
    fc.property(pieces, (parts) => {
      const bytes = Buffer.from(parts.join(""), "latin1");
      assert.deepEqual(new TextLines(bytes).bytes(), bytes);
    }),
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("an edit needs its file, and never overwrites a change made meanwhile", async () => {
  using bench = new Workbench();
  const resource = line({ path: "$HOST/f" });
  assert.match((await bench.one(resource)).error, /does not exist.*create: true/);
  assert.equal((await bench.one({ ...resource, state: "absent" })).action, "noop");
  bench.write({ "host/f": "a\n" });
  const mayChange = () => Boolean(bench.write({ "host/f": "theirs\n" }));
  assert.match((await bench.one(resource, { mayChange })).error, /changed by something else/);
  assert.equal(bench.read("host/f"), "theirs\n");
});

Deno.test(
  "in a user's folder, an edit is validated and reads no link",
  { ignore: !isRoot },
  async () => {
    using bench = new Workbench();
    bench.write({ "host/shadow": "secret\n", "host/home/a 'b/f": "" });
    fs.chownSync(bench.at("home"), 4001, 4001);
    fs.symlinkSync("../shadow", bench.at("home/soft"));
    fs.linkSync(bench.at("shadow"), bench.at("home/hard"));
    assert.match((await bench.one(line({ path: "$HOST/home/soft" }))).error, /is a link/);
    assert.match((await bench.one(line({ path: "$HOST/home/hard" }))).error, /hard links/);
    const validated = line({ path: "$HOST/home/a 'b/f", validate: "grep k %s" });
    assert.equal((await bench.one(validated)).action, "updated");
  },
);
