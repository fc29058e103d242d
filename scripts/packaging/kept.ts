/** Keeps bundled scripts in `dist/`, for as long as the source that they were made from stands. */
import { createHash } from "node:crypto";
import { globSync } from "node:fs";
import { join } from "node:path";
import { writeAtomic } from "../../src/lib/atomic_file.ts";
import { unlessMissing } from "../../src/lib/errors.ts";
import { DIST, ROOT } from "../paths.ts";
import { HOST } from "./runtimes.ts";

/** All that goes into an executable. The console carries the manual. */
const INPUTS = ["{main.ts,deno.json,deno.lock,README.md}", "{src,docs,scripts/packaging}/**/*.*"];
const FOLDER = join(DIST, ".scripts");

export const SOURCE_DIGEST: string = digestOfInputs();

/** The script of this name, made only if there is none from this source. */
export async function kept(name: string, make: () => Promise<string>): Promise<string> {
  const [path, stamp] = [join(FOLDER, name), `${SOURCE_DIGEST}\n`];
  const found = unlessMissing(() => Deno.readTextFileSync(path));
  if (found?.startsWith(stamp)) return found.slice(stamp.length);
  const text = await make();
  Deno.mkdirSync(FOLDER, { recursive: true });
  writeAtomic(path, stamp + text, { mode: 0o644 });
  return text;
}

function digestOfInputs(): string {
  const hash = createHash("sha256").update(`${Deno.version.deno} ${HOST}`);
  for (const path of globSync(INPUTS, { cwd: ROOT }).sort()) {
    if (/_test\.tsx?$/.test(path) || !Deno.statSync(join(ROOT, path)).isFile) continue;
    hash.update(`\0${path}\0`).update(Deno.readFileSync(join(ROOT, path)));
  }
  return hash.digest("hex");
}
