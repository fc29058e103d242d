import { join } from "node:path";
import { type Client, createClient } from "../../src/client/client.ts";
import type { Connection } from "../../src/client/transport.ts";
import { mergeValues, type ValueMap } from "../../src/lib/values.ts";
import { fillFolder } from "../../src/server/commands/init.ts";
import { type Finished, type Launch, Process, run } from "./process.ts";
import { freePort, until } from "./scratch.ts";

/** Fixed ones, for a server with a network of its own. */
export interface Ports {
  api: number;
  grpc: number;
}

/** A real server, on loopback, in a folder of its own. */
export class LocalServer implements AsyncDisposable {
  /** Tests put one here that checks each response against its schema. */
  static createClient: (connection: Connection) => Client = createClient;
  /** And one here that keeps connections, since they ask the same thing many times a second. */
  static agent: Connection["agent"];

  readonly apiPort: number;
  readonly grpcPort: number;
  process: Process | undefined;

  constructor(readonly folder: string, private readonly muster: string[], ports?: Ports) {
    this.apiPort = ports?.api ?? freePort();
    this.grpcPort = ports?.grpc ?? freePort();
  }

  get url(): string {
    return `https://127.0.0.1:${this.apiPort}`;
  }

  /** As the local admin. */
  get connection(): Connection {
    const token = this.read("local-admin.token").trim();
    return { url: this.url, ca: this.read("tls/ca"), token, agent: LocalServer.agent };
  }

  get api(): Client {
    return LocalServer.createClient(this.connection);
  }

  path(name: string): string {
    return join(this.folder, name);
  }

  read(name: string): string {
    return Deno.readTextFileSync(this.path(name));
  }

  /** Runs `muster` in the server's folder. */
  cli(args: string[], launch?: Launch): Promise<Finished> {
    return run([...this.muster, ...args], { cwd: this.folder, ...launch });
  }

  /** Does what `muster init` does, without a process for it. */
  async init(settings: ValueMap = {}): Promise<void> {
    Deno.mkdirSync(this.folder, { recursive: true });
    this.configure(settings);
    await fillFolder(this.folder);
  }

  /** Writes `server.yaml`, with these settings over the few that it needs. */
  configure(settings: ValueMap): void {
    const needed = {
      server: {
        api_listen: `127.0.0.1:${this.apiPort}`,
        grpc_listen: `127.0.0.1:${this.grpcPort}`,
        tls: { ca_key_file: "tls/ca.key" },
      },
      database: { dsn: "muster.db" },
    };
    Deno.writeTextFileSync(
      this.path("server.yaml"),
      JSON.stringify(mergeValues(needed, settings), null, 2),
    );
  }

  async start(): Promise<void> {
    const process = this.process = new Process([...this.muster, "server"], { cwd: this.folder });
    await until("the server is up", () => {
      if (!process.running) throw new Error(`the server did not start:\n${process.stderr}`);
      return process.stderr.includes("muster is serving");
    });
  }

  stop(signal?: Deno.Signal): Promise<Finished> {
    return this.process!.stop(signal);
  }

  /** Stops it, and starts it with these settings. */
  async restartWith(settings: ValueMap): Promise<void> {
    await this.stop();
    this.configure(settings);
    await this.start();
  }

  async killAndRestart(): Promise<void> {
    await this.stop("SIGKILL");
    await this.start();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.process?.stop("SIGKILL");
  }
}
