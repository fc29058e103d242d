import { join } from "node:path";
import { type Finished, type Launch, Process, run, succeeding } from "./process.ts";
import type { LocalServer } from "./server.ts";

/** A real envoy with a state folder of its own. */
export class LocalEnvoy implements AsyncDisposable {
  process: Process | undefined;

  constructor(
    readonly hostname: string,
    readonly stateDir: string,
    private readonly envoy: string[],
  ) {}

  path(name: string): string {
    return join(this.stateDir, name);
  }

  /** Runs `muster-envoy` on this envoy's state. */
  cli(args: string[], launch?: Launch): Promise<Finished> {
    return run([...this.envoy, ...args, "--state-dir", this.stateDir], launch);
  }

  /** Tries to enrol, with more arguments such as `--token`. */
  enroll(server: LocalServer, ...args: string[]): Promise<Finished> {
    const where = ["--server", server.url, "--ca", server.path("tls/ca")];
    return this.cli(["enroll", ...where, "--hostname", this.hostname, ...args]);
  }

  /** What `muster-envoy status --json` prints. */
  async status(): Promise<Record<string, unknown>> {
    return JSON.parse(await succeeding(this.cli(["status", "--json"])));
  }

  start(): Process {
    const where = ["--state-dir", this.stateDir, "--swarm-listen", "127.0.0.1:0"];
    return this.process = new Process([...this.envoy, "run", ...where]);
  }

  /** The id of a process that it runs for the swarm, if it runs one. This needs Linux. */
  swarmPid(command = "swarm-node"): number | undefined {
    const tasks = `/proc/${this.process!.pid}/task`;
    const read = (path: string): string => {
      try {
        return Deno.readTextFileSync(path);
      } catch {
        return ""; // It has ended, which is ESRCH if that was between the open and the read.
      }
    };
    return [...Deno.readDirSync(tasks)]
      .flatMap(({ name }) => read(`${tasks}/${name}/children`).split(" ").filter(Boolean))
      .map(Number).find((pid) => read(`/proc/${pid}/cmdline`).includes(command));
  }

  stop(signal?: Deno.Signal): Promise<Finished> {
    return this.process!.stop(signal);
  }

  async killAndRestart(): Promise<void> {
    await this.stop("SIGKILL");
    this.start();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.process?.stop("SIGKILL");
  }
}
