import { appendFileSync, existsSync } from "node:fs";
import { type ResourceResult, resourceResult } from "../../contract/runs.ts";
import { unlessMissing } from "../../lib/errors.ts";
import { resourceId } from "../../policy/policy.ts";

/** The changes of a run that has not been reported yet. If it dies, the next run reports them. */
export class Journal {
  constructor(private readonly path: string) {}

  /** A run began to change the host, and its report has not been written. */
  get open(): boolean {
    return existsSync(this.path);
  }

  /** With no result, only notes that changes have begun. */
  note(result?: ResourceResult): void {
    try {
      appendFileSync(this.path, result ? `\n${JSON.stringify(result)}` : "", { mode: 0o600 });
    } catch {
      // A full disk may be the very thing that this run is about to mend.
    }
  }

  /** `results`, with each earlier change in place of the `noop` that it has since become. */
  merge(results: readonly ResourceResult[]): ResourceResult[] {
    const earlier = new Map<string, ResourceResult>();
    for (const line of unlessMissing(() => Deno.readTextFileSync(this.path))?.split("\n") ?? []) {
      const result = parseLine(line);
      if (result) earlier.set(resourceId(result.configcrate, result.name), result);
    }
    return results.map((result) =>
      (result.action === "noop" && earlier.get(resourceId(result.configcrate, result.name))) ||
      result
    );
  }

  clear(): void {
    unlessMissing(() => Deno.removeSync(this.path));
  }
}

/** A crash can leave half a line. */
function parseLine(line: string): ResourceResult | undefined {
  try {
    return resourceResult.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
