import { pause as pauseSchema, pauseResult } from "../../contract/envoys.ts";
import { timestamp } from "../../lib/clock.ts";
import { parseDuration } from "../../lib/duration.ts";
import { MusterError } from "../../lib/errors.ts";
import { checkSchema } from "../../lib/schema_issues.ts";
import { print } from "../../lib/terminal.ts";
import type { StateFolder } from "../state/folder.ts";
import { Outbox } from "../state/outbox.ts";

export function pause(state: StateFolder, options: { for: string; reason: string }): void {
  state.requireIdentity();
  const at = Date.now();
  const checked = checkSchema(pauseSchema, {
    until: at + parseDuration(options.for)!,
    reason: options.reason,
    by: Deno.env.get("SUDO_USER") ?? Deno.env.get("USER") ?? `uid ${Deno.uid()}`,
  }, "the pause");
  if (!checked.ok) throw new MusterError("invalid", checked.issues[0]!.message);
  // The record comes first, so that no pause is ever in force without one.
  new Outbox(state.at("outbox")).add(pauseResult, { at, pause: checked.value });
  state.pause.write(checked.value);
  print(`Paused until ${timestamp(checked.value.until)}. The envoy changes nothing until then.`);
}

export function resume(state: StateFolder): void {
  state.requireIdentity();
  const at = Date.now();
  const paused = (state.pause.readIfSound()?.until ?? 0) > at;
  if (paused) new Outbox(state.at("outbox")).add(pauseResult, { at, pause: null });
  state.pause.remove();
  print(paused ? "Resumed." : "The envoy was not paused.");
}
