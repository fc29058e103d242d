import { globSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../scripts/paths.ts";
import { assert } from "./support/mod.ts";

const STRING = String.raw`("(?:[^"\\]|\\.)*")`;
const CALLS = new RegExp(
  String.raw`\bt\(\s*${STRING}|\bplural\([^"]*?\[\s*${STRING},\s*${STRING}`,
  "g",
);
const read = (path) => Deno.readTextFileSync(join(ROOT, path));
const placeholders = (text) => (text.match(/\{\w+\}/g) ?? []).sort();

Deno.test("every text of the console has one German translation, and none is left over", () => {
  const used = globSync("src/server/{console,features/*/pages}/**/*.{ts,tsx}", { cwd: ROOT })
    .flatMap((path) => [...read(path).matchAll(CALLS)])
    .flatMap((match) => match.slice(1).filter(Boolean).map((text) => JSON.parse(text)));
  const entries = globSync("src/server/**/de.json", { cwd: ROOT })
    .flatMap((path) => Object.entries(JSON.parse(read(path))));
  const translated = entries.map(([english]) => english);

  assert.ok(used.length > 300, "the texts were found");
  assert.deepEqual([...new Set(used).difference(new Set(translated))], [], "not translated");
  assert.deepEqual([...new Set(translated).difference(new Set(used))], [], "not used");
  // A text that several features use belongs in src/server/console/de.json.
  assert.deepEqual(translated.filter((text, at) => translated.indexOf(text) !== at), [], "twice");
  for (const [english, german] of entries) {
    assert.deepEqual(placeholders(german), placeholders(english), english);
  }
});
