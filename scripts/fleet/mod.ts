/** A server and real envoys on this machine, for tests, benchmarks and the demo. */
import type { Upload } from "../../src/client/call.ts";
import type { Client } from "../../src/client/client.ts";
import type { api } from "../../src/contract/api.ts";
import type { PublishOutcome } from "../../src/contract/config.ts";
import type { QueryOf, ResponseOf } from "../../src/contract/route.ts";
import type { RunReport } from "../../src/contract/runs.ts";
import { requestIdentity } from "../../src/envoy/link/registration.ts";
import { StateFolder } from "../../src/envoy/state/folder.ts";
import { generateSigningKey } from "../../src/lib/signing.ts";
import type { ValueMap } from "../../src/lib/values.ts";
import { packTree } from "../../src/policy/tree/archive.ts";
import { readTreeFolder } from "../../src/policy/tree/folder.ts";
import { LocalEnvoy } from "./envoy.ts";
import { defaultExecutables, type Executables } from "./process.ts";
import { type Files, Scratch, until } from "./scratch.ts";
import { LocalServer, type Ports } from "./server.ts";

export { defaultExecutables, Process, run, succeeding } from "./process.ts";
export { type Files, freePort, Scratch, until } from "./scratch.ts";

type Listed = ResponseOf<typeof api.listEnvoys>["envoys"][number];

export interface FleetOptions {
  /** Hostnames to enrol and start. */
  envoys?: string[];
  /** For `server.yaml`. */
  settings?: ValueMap;
  /** A tree to publish before the envoys start. See {@link Fleet.publish}. */
  tree?: Files;
  executables?: Executables;
  scratch?: Scratch;
  ports?: Ports;
}

/** Starts a server and envoys, and waits until each envoy has run its policy. */
export async function startFleet(options: FleetOptions = {}): Promise<Fleet> {
  const fleet = new Fleet(
    options.scratch ?? new Scratch(),
    options.executables ?? defaultExecutables(),
    options.ports,
  );
  try {
    await fleet.server.init(options.settings);
    await fleet.server.start();
    if (options.tree) await fleet.publish(options.tree);
    await Promise.all(
      (options.envoys ?? []).map(async (name) => (await fleet.enroll(name)).start()),
    );
    await fleet.untilCurrent();
    return fleet;
  } catch (error) {
    await fleet[Symbol.asyncDispose]();
    throw error;
  }
}

export class Fleet implements AsyncDisposable {
  readonly server: LocalServer;
  readonly #envoys: LocalEnvoy[] = [];

  constructor(readonly scratch: Scratch, readonly executables: Executables, ports?: Ports) {
    this.server = new LocalServer(scratch.path("server"), executables.muster, ports);
  }

  /** As the local admin. */
  get api(): Client {
    return this.server.api;
  }

  /** The first envoy made with a hostname. */
  envoy(hostname: string): LocalEnvoy {
    return this.#envoys.find((envoy) => envoy.hostname === hostname)!;
  }

  /** An envoy that is neither enrolled nor started. */
  newEnvoy(hostname: string): LocalEnvoy {
    const stateDir = this.scratch.path("envoys", `${this.#envoys.length}`);
    const envoy = new LocalEnvoy(hostname, stateDir, this.executables.envoy);
    this.#envoys.push(envoy);
    return envoy;
  }

  /** An envoy that is enrolled and not started. {@link LocalEnvoy.enroll} runs the command for it. */
  async enroll(hostname: string): Promise<LocalEnvoy> {
    const envoy = this.newEnvoy(hostname);
    const { token } = await this.api.createEnrollToken();
    const applicant = { hostname, key: generateSigningKey() };
    const state = new StateFolder(envoy.stateDir);
    state.create();
    state.identity.write(await requestIdentity({ ...this.server.connection, token }, applicant));
    return envoy;
  }

  /** A path in the folder that stands for a host's disk. */
  hostPath(hostname: string, name = ""): string {
    return this.scratch.path("hosts", hostname, name);
  }

  read(hostname: string, name: string): string | undefined {
    return this.scratch.read("hosts", hostname, name);
  }

  /** Writes a tree to a new folder. In its text, `$HOST` becomes each host's {@link hostPath}. */
  writeTree(files: Files, folder = `trees/${crypto.randomUUID()}`): string {
    const host = this.hostPath("{{ hostname }}");
    const filled = Object.entries(files).map(([name, content]) => [
      name,
      typeof content === "string" ? content.replaceAll("$HOST", host) : content,
    ]);
    return this.scratch.write(Object.fromEntries(filled), folder);
  }

  /** A tree as {@link writeTree} writes it, for an upload. */
  packTree(files: Files): Upload {
    return packTree(readTreeFolder(this.writeTree(files)));
  }

  /** Publishes a tree as {@link writeTree} writes it. */
  publish(files: Files, query?: Partial<QueryOf<typeof api.publishTree>>): Promise<PublishOutcome> {
    return this.api.publishTree({ upload: this.packTree(files), ...query });
  }

  /** Waits until a host is listed as connected, or as not, and gives its entry. */
  untilConnected(hostname: string, connected = true): Promise<Listed> {
    return until(`${hostname} is ${connected ? "" : "dis"}connected`, async () => {
      const { envoys } = await this.api.listEnvoys();
      return envoys.find((own) => own.hostname === hostname && own.connected === connected);
    });
  }

  /** Waits until every envoy has reported a run of the policy now served. */
  async untilCurrent(): Promise<void> {
    await until("every envoy has run its policy", async () => {
      const { envoys } = await this.api.configStatus();
      return envoys.current === envoys.total;
    });
  }

  /** Newest first. */
  async runs(hostname: string): Promise<RunReport[]> {
    return (await this.api.listRuns({ id: hostname, limit: 100 })).runs;
  }

  /** Waits for a stored run that is `wanted`, and gives the newest such. */
  untilRun(hostname: string, wanted: (run: RunReport) => unknown): Promise<RunReport> {
    return until(
      `${hostname} reports the run`,
      async () => (await this.runs(hostname)).find(wanted),
    );
  }

  /** Waits for a task run's end, and gives it with its targets. */
  async untilTaskEnds(id: string): ReturnType<Client["getTask"]> {
    await until(
      "the task ends",
      async () => (await this.api.getTask({ id, omitOutput: true })).task.finishedAt,
    );
    return await this.api.getTask({ id });
  }

  async untilFile(hostname: string, name: string, text: string | undefined): Promise<void> {
    await until(`${name} on ${hostname} is right`, () => this.read(hostname, name) === text);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([this.server, ...this.#envoys].map((part) => part[Symbol.asyncDispose]()));
    this.scratch[Symbol.dispose]();
  }
}
