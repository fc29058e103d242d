import { MusterError } from "./errors.ts";
import { compareText, count } from "./text.ts";

/** A place in a file. Lines and columns count from 1. */
export interface Place {
  file: string;
  line?: number;
  column?: number;
}

/** Something wrong in a file that a person wrote. */
export interface Problem extends Place {
  message: string;
}

/** `file:7:5` */
export function formatPlace({ file, line, column }: Place): string {
  return [file, line, column].filter((part) => part !== undefined).join(":");
}

/** `file:7:5: message`, which editors can jump to. */
export function formatProblem(problem: Problem): string {
  return `${formatPlace(problem)}: ${problem.message}`;
}

/** In file and line order, each once. */
export function sortProblems(problems: readonly Problem[]): Problem[] {
  const distinct = new Map(problems.map((problem) => [formatProblem(problem), problem]));
  return [...distinct.values()].sort((a, b) =>
    compareText(a.file, b.file) || (a.line ?? 0) - (b.line ?? 0) ||
    (a.column ?? 0) - (b.column ?? 0)
  );
}

/** One error that lists every problem found in `subject`. */
export function problemsError(subject: string, found: readonly Problem[]): MusterError {
  const problems = sortProblems(found);
  const lines = problems.map(formatProblem).join("\n");
  return new MusterError(
    "invalid",
    `${subject} has ${count(problems.length, "problem")}:\n${lines}`,
    {
      fields: { problems },
    },
  );
}
