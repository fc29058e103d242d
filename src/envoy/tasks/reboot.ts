import { readFileSync } from "node:fs";
import { unlessMissing } from "../../lib/errors.ts";
import { Programs } from "../resources/system/programs.ts";

/** Differs after each boot. Throws on a system that has no such thing. */
export async function currentBootId(signal: AbortSignal): Promise<string> {
  const id = Deno.build.os === "darwin"
    ? (await new Programs(signal).run(["sysctl", "-n", "kern.bootsessionuuid"])).stdout
    : unlessMissing(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8"));
  if (id?.trim()) return id.trim();
  throw new Error("this host has no boot id, so a reboot could not be confirmed");
}

/** Returns once the system has taken the request. */
export async function requestReboot(signal: AbortSignal): Promise<void> {
  const programs = new Programs(signal);
  await programs.run(programs.has("shutdown") ? ["shutdown", "-r", "now"] : ["reboot"]);
}
