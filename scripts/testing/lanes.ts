import { globSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../paths.ts";
import type { Plan } from "./lane.ts";

export const LANE_NAME = /^lane \d+$/;

/** These run for minutes, so they start first. The unit tests come last, and fill the gaps. */
const LONGEST_FIRST = [
  "tests/{system,*_system,console_pages,bootstrap,tasks_crash,outbox}_test.ts",
  "tests/{spanner,swarm,secrets,backup,config,faults,notifications,certificates}*_test.ts",
  "tests/**/*_test.{ts,tsx}",
  "{src,scripts}/**/*_test.{ts,tsx}",
];

/** Writes `count` test files into `folder` that between them run every test, and gives their paths. */
export function writeLanes(folder: string, count: number): string[] {
  const files = new Set(LONGEST_FIRST.flatMap((glob) => globSync(glob, { cwd: ROOT }).sort()));
  const plan: Plan = { files: [...files], claims: join(folder, "claims") };
  Deno.mkdirSync(plan.claims);
  return Array.from({ length: count }, (_, at) => {
    const path = join(folder, `lane_${at + 1}.js`);
    Deno.writeTextFileSync(
      path,
      `import { runLane } from ${JSON.stringify(import.meta.resolve("./lane.ts"))};
      runLane("lane ${at + 1}", ${JSON.stringify(plan)});`,
    );
    return path;
  });
}
