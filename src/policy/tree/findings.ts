import type { z } from "zod/v4";
import { type Place, type Problem, problemsError, sortProblems } from "../../lib/problems.ts";
import { checkSchema, type Issue } from "../../lib/schema_issues.ts";
import { isMap, type ValuePath } from "../../lib/values.ts";
import { oversizedYaml, parseYaml, YAML_LIMITS, type YamlFile } from "../../lib/yaml.ts";
import { readWhole, type TreeFile } from "./files.ts";

/** Collects all that is wrong with a tree, so that it is reported at once. */
export class Findings {
  readonly problems: Problem[] = [];
  readonly warnings: Problem[] = [];
  /** Where each secret is named. Only a server can tell whether it exists. */
  readonly secrets = new Map<string, Place[]>();

  problem(place: Place, message: string): void {
    this.problems.push({ ...place, message });
  }

  warn(place: Place, message: string): void {
    this.warnings.push({ ...place, message });
  }

  /** Throws one error that lists every problem; if there is none, gives the warnings. */
  conclude(subject: string): Problem[] {
    if (this.problems.length > 0) throw problemsError(subject, this.problems);
    return sortProblems(this.warnings);
  }

  /** Parses a YAML file and gives its root, or `undefined` when it cannot be parsed. */
  open(name: string, file: TreeFile): Located | undefined {
    const yaml = file.size > YAML_LIMITS.bytes
      ? oversizedYaml(name)
      : parseYaml(name, readWhole(file));
    this.problems.push(...yaml.problems);
    return yaml.value === undefined ? undefined : new Located(this, yaml, [], yaml.value);
  }
}

/** A value in a YAML file, which can report problems at its own line and column. */
export class Located {
  constructor(
    readonly findings: Findings,
    private readonly yaml: YamlFile,
    private readonly path: ValuePath,
    readonly value: unknown,
  ) {}

  get file(): string {
    return this.place.file;
  }

  get place(): Place {
    return this.yaml.placeOf(this.path);
  }

  /** The value further in. */
  at(...path: PropertyKey[]): Located {
    const value = path.reduce(
      (outer, key) => typeof outer === "object" && outer ? Reflect.get(outer, key) : undefined,
      this.value,
    );
    return new Located(this.findings, this.yaml, [...this.path, ...path], value);
  }

  /** The items of a list. One bare value counts as a list of one. */
  items(): Located[] {
    if (Array.isArray(this.value)) return this.value.map((_, index) => this.at(index));
    return this.value === undefined || this.value === null ? [] : [this];
  }

  problem(message: string): void {
    this.findings.problem(this.place, message);
  }

  warn(message: string): void {
    this.findings.warn(this.place, message);
  }

  report(issues: readonly Issue[]): void {
    for (const { path, part, message } of issues) {
      this.findings.problem(this.yaml.placeOf([...this.path, ...path], part), message);
    }
  }

  /**
   * Checks the value and reports what is wrong. To let the rest be checked too, it then tries
   * again without the keys at fault, and gives `undefined` only if that fails as well.
   */
  check<S extends z.ZodType>(schema: S, subject: string): z.output<S> | undefined {
    const checked = checkSchema(schema, this.value, subject);
    if (checked.ok) return checked.value;
    this.report(checked.issues);
    if (!isMap(this.value)) return undefined;
    const faulty = new Set(checked.issues.map(({ path }) => path[0]));
    const sound = Object.entries(this.value).filter(([key]) => !faulty.has(key));
    return schema.safeParse(Object.fromEntries(sound)).data;
  }
}
