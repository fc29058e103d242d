/** What operators do while things break, and the check that none of it was lost. */
import { DatabaseSync } from "node:sqlite";
import { MINUTE } from "../../src/lib/duration.ts";
import { shellWord } from "../../src/lib/shell_word.ts";
import { sleep } from "../../src/lib/timers.ts";
import { type Files, until } from "../fleet/mod.ts";
import { REAL_HOSTS, type Stage } from "./stage.ts";

const PACE_MS = 300;
const RECOVERY = { limitMs: 4 * MINUTE, everyMs: 250 };

export class Workload {
  /** Only what the server acknowledged is noted. */
  readonly publishes: number[] = [];
  readonly tasks = new Map<string, string>();
  readonly tags: string[] = [];
  refused = 0;
  taskResults = 0;

  constructor(private readonly stage: Stage) {}

  async run(signal: AbortSignal): Promise<void> {
    const { fleet } = this.stage;
    const counters = shellWord(fleet.scratch.write({}, "counters"));
    const acts = [
      async (mark: string) => this.publishes.push((await fleet.publish(treeOf(mark))).version),
      async (mark: string) => {
        const command = `echo ran >> ${counters}/${mark}.$MUSTER_HOSTNAME; sleep 0.3`;
        const { id } = await fleet.api.dispatchTask({ target: "*", command, timeout: 10 });
        this.tasks.set(id, mark);
      },
      async (mark: string) => {
        await fleet.api.setTags({ id: REAL_HOSTS[0]!, tags: [mark] });
        this.tags.push(mark);
      },
    ];
    for (let turn = 0; !signal.aborted; turn++, await sleep(PACE_MS, signal)) {
      await acts[turn % acts.length]!(`mark-${turn}-end`).catch(() => this.refused++);
    }
  }

  /** Publishes once more, and waits until the fleet has converged and every task has ended. */
  async settle(): Promise<void> {
    const { fleet, simulated } = this.stage;
    await fleet.publish(treeOf("last"));
    await until("the fleet converges", async () => {
      const { envoys } = await fleet.api.configStatus();
      const listed = (await fleet.api.listEnvoys({ limit: 5000 })).envoys;
      return envoys.current === envoys.total && simulated.envoys.every(({ unsent }) => !unsent) &&
        listed.every(({ status, connected }) => status === "converged" && connected) &&
        REAL_HOSTS.every((host) => fleet.read(host, "release") === "last");
    }, RECOVERY);
    for (const id of this.tasks.keys()) {
      await until(
        "a task ends",
        async () => (await fleet.api.getTask({ id })).task.finishedAt,
        RECOVERY,
      );
    }
  }

  /** Everything that was promised and is not so. */
  async *violations(): AsyncGenerator<string> {
    const { api, server } = this.stage.fleet;
    const { valid, error } = await api.verifyAudit();
    if (!valid) yield `the audit chain is broken: ${error}`;
    const { healthy, last_error } = await api.configStatus();
    if (!healthy) yield `the configuration is unhealthy: ${last_error}`;
    using db = new DatabaseSync(server.path("muster.db"), { readOnly: true });
    const entries = db.prepare(
      "SELECT count(*) AS n FROM audit_log WHERE event_type = ? AND instr(summary || payload, ?)",
    );
    const audited = (type: string, text: string): boolean => entries.get(type, text)!.n === 1;

    const versions = new Set((await api.listVersions()).details.map(({ version }) => version));
    for (const version of this.publishes) {
      if (!versions.has(version)) yield `version ${version} is gone`;
      if (!audited("config.publish", `version ${version}:`)) {
        yield `version ${version} has no entry`;
      }
    }
    for (const tag of this.tags) if (!audited("envoy.tags", tag)) yield `${tag} has no entry`;
    for (const [id, mark] of this.tasks) {
      if (!audited("task.dispatch", id)) yield `the task ${mark} has no entry`;
      yield* this.#taskViolations(id, mark);
    }
    for (const { name } of Deno.readDirSync(this.stage.fleet.scratch.path("counters"))) {
      const lines = this.stage.fleet.scratch.read("counters", name)!.split("\n").length - 1;
      if (lines > 1) yield `${name} ran ${lines} times`;
    }
  }

  async *#taskViolations(id: string, mark: string): AsyncGenerator<string> {
    const { fleet, simulated } = this.stage;
    const pretended = new Map(simulated.envoys.map((own) => [own.identity.hostname, own.tasks]));
    for (const { hostname, status } of (await fleet.api.getTask({ id })).targets) {
      const ran = pretended.get(hostname)?.has(id) ??
        fleet.scratch.read("counters", `${mark}.${hostname}`) !== undefined;
      // Only a real envoy can be killed under a command, or be unable to keep its result.
      const truths = ran
        ? ["complete", ...pretended.has(hostname) ? [] : ["lost"]]
        : ["offline", "lost", "failed"];
      if (status === "complete") this.taskResults++;
      if (truths.includes(status)) continue;
      yield `${mark} ${ran ? "ran" : "did not run"} on ${hostname}, and is ${status}`;
    }
  }
}

function treeOf(content: string): Files {
  const resources = [{ name: "release", type: "file", path: "$HOST/release", content }];
  return {
    "hosts/all.yaml": 'envoys: [{ match: "*", configcrates: [app] }]',
    "configcrates/app.yaml": JSON.stringify({ resources }),
  };
}
