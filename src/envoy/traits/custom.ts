/** The `custom` group: what the operator's own scripts print. */
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { TraitScripts } from "../../contract/custom_traits.ts";
import { formatBytes, KIB } from "../../lib/bytes.ts";
import { formatDuration, SECOND } from "../../lib/duration.ts";
import { describeError } from "../../lib/errors.ts";
import { nestsDeeperThan } from "../../lib/json_depth.ts";
import { runProgram } from "../../lib/process.ts";
import { commandForScript } from "../../lib/script.ts";
import { clip } from "../../lib/text.ts";
import type { Collector } from "./collectors.ts";
import type { Group } from "./probe.ts";

type Script = TraitScripts[number];

const OUTPUT_BYTES = 16 * KIB;

/** Each script has its own interval and timeout, and one that fails costs only its own values. */
export function customCollector(scripts: TraitScripts, folder: string): Collector | undefined {
  if (scripts.length === 0) return undefined;
  const last = new Map<string, { at: number; values: Group }>();
  const valuesOf = async (script: Script, signal: AbortSignal): Promise<[string, Group]> => {
    const [old, at] = [last.get(script.name), performance.now()];
    if (!old || at - old.at >= script.everyMs) {
      const values = await run(script, folder, signal)
        .catch((error) => ({ ...old?.values, error: clip(describeError(error), 500) }));
      last.set(script.name, { at, values });
    }
    return [script.name, last.get(script.name)!.values];
  };
  return {
    collect: async ({ programs: { signal } }) =>
      Object.fromEntries(await Promise.all(scripts.map((script) => valuesOf(script, signal)))),
    everyMs: Math.min(...scripts.map(({ everyMs }) => everyMs)),
    timeoutMs: Math.max(...scripts.map(({ timeoutMs }) => timeoutMs)) + 10 * SECOND,
    slow: true,
  };
}

async function run(script: Script, folder: string, signal: AbortSignal): Promise<Group> {
  const { name, extension, text, timeoutMs } = script;
  const [path, bytes] = [
    join(folder, `${name}-${Deno.pid}${extension}`),
    new TextEncoder().encode(text),
  ];
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  Deno.writeFileSync(path, bytes, { mode: 0o700 });
  const [program, ...args] = commandForScript(path, bytes);
  const { ending, exitCode, stdout, stderr } = await runProgram(program!, args, {
    cwd: "/",
    timeoutMs,
    signal,
    outputLimit: 2 * OUTPUT_BYTES,
  }).finally(() => rmSync(path, { force: true }));
  if (ending !== "exited") throw new Error(`timed out after ${formatDuration(timeoutMs)}`);
  if (exitCode !== 0) {
    throw new Error(`exited with ${exitCode}: ${stderr.trim().split("\n").at(-1)}`);
  }
  const tooMuch = new Error(`printed more than ${formatBytes(OUTPUT_BYTES)}`);
  if (stdout.length > OUTPUT_BYTES) throw tooMuch;
  const values = parse(stdout.trim());
  if (new TextEncoder().encode(JSON.stringify(values)).length > OUTPUT_BYTES) throw tooMuch;
  return values;
}

function parse(printed: string): Group {
  if (printed.startsWith("{")) {
    if (nestsDeeperThan(printed, 32)) throw new Error("printed JSON that is nested too deeply");
    return JSON.parse(printed);
  }
  return Object.fromEntries(
    printed.split(/\s*\n/).filter(Boolean).map((line, at) => {
      const [, key, value] = /^\s*([\w-]+)\s*=\s*(.*)$/.exec(line) ?? [];
      if (key) return [key, value];
      throw new Error(`must print a JSON map or KEY=VALUE lines, and line ${at + 1} is neither`);
    }),
  );
}
