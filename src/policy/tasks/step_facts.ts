/** What `steps.NAME` holds, for a workflow's templates and conditions. */
import type { TargetStatus } from "../../contract/tasks.ts";

const OUTPUTS = ["stdout", "stderr", "exit_code"] as const;
export const STEP_FACTS = ["status", "total", "succeeded", "failed", "hosts", ...OUTPUTS] as const;

type Outputs = Record<typeof OUTPUTS[number], string | number | null>;

export interface HostResult {
  status: TargetStatus;
  exitCode: number | null;
  truncated: boolean;
  /** Read only when it is used. */
  output(): { stdout: string; stderr: string };
}

/** The last run of one step in the batch under way. A step that has not run has no results. */
export class StepFacts {
  readonly #succeeded: number;
  readonly #agreed = new Map<keyof Outputs, Outputs[keyof Outputs]>();
  #hosts: object | undefined;

  constructor(
    readonly name: string,
    private readonly status: string,
    private readonly results: ReadonlyMap<string, HostResult>,
  ) {
    this.#succeeded = [...results.values()].filter(({ status }) => status === "complete").length;
  }

  /** A host that took part sees its own output. Any other sees the output that all agree on. */
  seenBy(hostname: string): object {
    const { status, results } = this;
    const [total, succeeded] = [results.size, this.#succeeded];
    const own = results.get(hostname);
    const facts = withOutputs(
      { status, total, succeeded, failed: total - succeeded },
      (key) => own ? this.#read(own, key) : this.#agreedOn(key),
    );
    return Object.defineProperty(facts, "hosts", { enumerable: true, get: () => this.#eachHost() });
  }

  #eachHost(): object {
    return this.#hosts ??= Object.fromEntries(
      [...this.results].map((
        [hostname, result],
      ) => [hostname, withOutputs({ status: result.status }, (key) => this.#read(result, key))]),
    );
  }

  #agreedOn(key: keyof Outputs): Outputs[keyof Outputs] | undefined {
    if (this.#agreed.has(key)) return this.#agreed.get(key);
    for (const result of this.results.values()) {
      const value = this.#read(result, key);
      if (!this.#agreed.has(key)) this.#agreed.set(key, value);
      if (value === this.#agreed.get(key)) continue;
      this.#agreed.delete(key);
      const advice = `Name one, as in steps.${this.name}.hosts["HOST"].${key}`;
      throw new Error(`the hosts of step ${this.name} differ in their ${key}. ${advice}`);
    }
    return this.#agreed.get(key);
  }

  /** Final line ends are dropped, as a shell's `$( )` drops them. */
  #read(result: HostResult, key: keyof Outputs): Outputs[keyof Outputs] {
    if (key === "exit_code") return result.exitCode;
    if (result.truncated) {
      throw new Error(`the output of step ${this.name} was cut, being too long`);
    }
    const text = result.output()[key];
    let end = text.length;
    while (text[end - 1] === "\n" || text[end - 1] === "\r") end--;
    return text.slice(0, end);
  }
}

function withOutputs(facts: object, read: (key: keyof Outputs) => unknown): object {
  for (const key of OUTPUTS) {
    Object.defineProperty(facts, key, { enumerable: true, get: () => read(key) });
  }
  return facts;
}
