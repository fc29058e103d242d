import { paintStatus, tally } from "../../client/print_run.ts";
import { timestampOrNull } from "../../lib/clock.ts";
import { sha256 } from "../../lib/digest.ts";
import { paint, printFacts, printJson, relativeTime } from "../../lib/terminal.ts";
import { count } from "../../lib/text.ts";
import { VERSION } from "../../lib/version.ts";
import { bundleIn } from "../state/credentials.ts";
import type { StateFolder } from "../state/folder.ts";
import { DEFAULT_DIRECTIVES, type Hold, holdOf } from "../state/holds.ts";
import { Outbox } from "../state/outbox.ts";

/** The hold that the state folder shows, as seen from outside the running envoy. */
export function storedHold(state: StateFolder): Hold | undefined {
  const connected = state.runningProcess() !== undefined &&
    state.liveStatus.readIfSound()?.connected;
  return holdOf(state, {
    directives: state.directives.readIfSound() ?? DEFAULT_DIRECTIVES,
    lastContact: connected ? undefined : state.lastContact.readIfSound(),
    now: Date.now(),
  });
}

export function status(state: StateFolder, { json }: { json?: boolean }): void {
  const identity = state.requireIdentity();
  const pid = state.runningProcess();
  const live = pid === undefined ? undefined : state.liveStatus.readIfSound();
  const policy = state.policy.readIfSound();
  const hold = storedHold(state);
  const run = state.lastRun.readIfSound();
  const facts = {
    envoy_id: identity.envoyId,
    hostname: identity.hostname,
    version: VERSION,
    server: bundleIn(identity).servers[0]!.grpc,
    revoked: identity.revoked,
    running: pid !== undefined,
    pid: pid ?? null,
    connected: live?.connected ?? false,
    last_contact: timestampOrNull(
      live?.connected ? Date.now() : state.lastContact.readIfSound() ?? null,
    ),
    policy_hash: policy ? sha256(policy.body) : null,
    hold: hold ? { kind: hold.kind, message: hold.message } : null,
    problems: [live?.linkProblem, live?.policyProblem].filter((problem) => Boolean(problem)),
    unsent_results: new Outbox(state.at("outbox")).size,
    last_run: run ?? null,
  };
  if (identity.revoked) Deno.exitCode = 1;
  if (json) return printJson(facts);

  const link = facts.connected
    ? "connected"
    : `not connected, last heard ${relativeTime(facts.last_contact)}`;
  const failures = run?.resources.filter(({ error }) => error) ?? [];
  printFacts({
    Envoy: `${facts.hostname} (${facts.envoy_id}), version ${VERSION}`,
    Process: facts.revoked
      ? paint("red", "revoked")
      : pid === undefined
      ? "not running"
      : `running as ${pid}`,
    Server: `${facts.server}, ${link}`,
    Policy: facts.policy_hash?.slice(0, 12) ?? "none yet",
    Status: run && !facts.revoked ? paintStatus(run.status) : undefined,
    "Last run": run ? `${relativeTime(run.finished_at)}: ${tally(run)}` : "never",
    Failed: failures.map((own) => `${own.configcrate}/${own.name}: ${own.error}`).join("; "),
    Holding: hold && paint("yellow", hold.message),
    Unsent: facts.unsent_results > 0 ? count(facts.unsent_results, "result") : undefined,
    Problem: facts.problems.length > 0 ? paint("red", facts.problems.join("; ")) : undefined,
  });
}
