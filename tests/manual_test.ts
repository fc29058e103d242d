import { existsSync, globSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "../scripts/paths.ts";
import { assert } from "./support/mod.ts";

const read = (path) => Deno.readTextFileSync(join(ROOT, path));
const pages = globSync(["README.md", "docs/*.md", "docs/reference/*.md"], { cwd: ROOT });

Deno.test("the README lists every page, and every link leads to a page and its heading", () => {
  assert.deepEqual(
    pages.filter((page) => page !== "README.md" && !read("README.md").includes(`(${page})`)),
    [],
  );
  const anchorsOf = (page) =>
    [...read(page).matchAll(/^#+ (.*)/gm)]
      .map(([, title]) => title.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"));
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].filter(([, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return !existsSync(join(ROOT, target)) || anchor && !anchorsOf(target).includes(anchor);
    }).map(([link]) => `${page}: ${link}`)
  );
  assert.deepEqual(broken, []);
});

Deno.test("the tests that the page of failures names exist", () => {
  const tests = globSync(["src/**/*_test.ts", "tests/**/*.ts"], { cwd: ROOT }).map(read).join();
  const named = read("docs/failures.md").match(/"[^"]+"/g);
  assert.ok(named.length >= 20);
  assert.deepEqual(named.filter((name) => !tests.includes(name)), []);
});
