import { until } from "./mod.ts";

/** A shell word for a file in the folder that stands for the running host's disk. */
export function onHost(fleet, name) {
  return `${fleet.scratch.path("hosts")}/"$MUSTER_HOSTNAME"/${name}`;
}

/** A command that adds a line to the host's file `trail`, so that each run of it can be counted. */
export function mark(fleet, word = "ran") {
  return `mkdir -p ${onHost(fleet, "")} && echo ${word} >> ${onHost(fleet, "trail")}`;
}

export function trailOf(fleet, hostname) {
  return (fleet.read(hostname, "trail") ?? "").split("\n").filter(Boolean);
}

/** A command that waits until the test opens a gate, or removes its scratch folder. */
export function waitAt(fleet, gate) {
  const { root } = fleet.scratch;
  return `while [ -d ${root} ] && [ ! -e ${fleet.scratch.path(gate)} ]; do sleep 0.05; done`;
}

export function openGate(fleet, gate) {
  Deno.writeTextFileSync(fleet.scratch.path(gate), "");
}

export async function runTask(fleet, request) {
  return await fleet.untilTaskEnds((await fleet.api.dispatchTask(request)).id);
}

/** `a:complete b:failed` */
export function statuses({ targets }) {
  return targets.map(({ hostname, status }) => `${hostname}:${status}`).join(" ");
}

export function untilStatuses(fleet, id, expected) {
  const now = async () => statuses(await fleet.api.getTask({ id }));
  return until(`the targets are ${expected}`, async () => await now() === expected);
}

export function isAlive(pid) {
  try {
    return !/\) Z /.test(Deno.readTextFileSync(`/proc/${Number(pid)}/stat`));
  } catch {
    return false;
  }
}
