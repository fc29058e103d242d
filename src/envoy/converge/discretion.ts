import { existsSync } from "node:fs";
import { z } from "zod/v4";
import type { ResourceResult } from "../../contract/runs.ts";
import type { JsonFile } from "../../lib/json_file.ts";
import type { Masker } from "../../lib/masker.ts";
import { valueAt } from "../../lib/values.ts";
import type { StateFolder } from "../state/folder.ts";
import { isActive, pathsOf, type Plan, type PlannedStep } from "./plan.ts";
import { succeeded } from "./report.ts";
import type { RunOptions } from "./run.ts";

/**
 * Keeps secrets out of results. A file that a sensitive resource has touched may hold one that the
 * envoy no longer knows, so it gives no diff, to any resource, until it has been replaced whole.
 */
export class Discretion {
  readonly #file: JsonFile<string[]>;
  #touched: ReadonlySet<string>;

  constructor(state: StateFolder, private readonly masker: () => Masker) {
    this.#file = state.file("sensitive-paths.json", z.array(z.string()));
    this.#touched = new Set(this.#file.readIfSound());
  }

  redactorFor(plan: Plan): NonNullable<RunOptions["redact"]> {
    const hidden = new Set([...this.#touched, ...sensitivePaths(plan)]);
    const masker = this.masker();
    return (result, step) => {
      const silent = hidden.size > 0 && pathsOf(step).some((path) => hidden.has(path));
      const { summary, error, diff, output } = result;
      const texts = silent
        ? { summary, error, diff: undefined, output: undefined }
        : { summary, error, diff, output };
      return { ...result, ...masker.maskAll(texts) };
    };
  }

  beforeRun(plan: Plan): void {
    this.#keep([...this.#touched, ...sensitivePaths(plan)]);
  }

  /** `results` are in the order of the plan's steps. */
  afterRun(plan: Plan, results: readonly ResourceResult[]): void {
    if (this.#touched.size === 0) return;
    const replaced = new Set(
      plan.steps.filter((step, at) => succeeded(results[at]!) && ownsContent(step)).flatMap(
        pathsOf,
      ),
    );
    const still = [...this.#touched].filter((path) => !replaced.has(path) && existsSync(path));
    this.#keep([...still, ...sensitivePaths(plan)]);
  }

  #keep(paths: string[]): void {
    const next = new Set(paths);
    if (next.symmetricDifference(this.#touched).size === 0) return;
    this.#file.write([...next]);
    this.#touched = next;
  }
}

function sensitivePaths({ steps }: Plan): string[] {
  return steps.filter(({ resource }) => resource.sensitive).flatMap(pathsOf);
}

function ownsContent(step: PlannedStep): boolean {
  return isActive(step) && step.resource.type === "file" &&
    ["content", "template", "source"].some((key) => valueAt(step.attributes, [key]) !== undefined);
}
