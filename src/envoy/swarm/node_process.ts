import { once } from "node:events";
import { connect, type Socket } from "node:net";
import process from "node:process";
import { SECOND } from "../../lib/duration.ts";
import { MusterError } from "../../lib/errors.ts";
import { findOsAccount } from "../../lib/os_accounts.ts";
import { clip } from "../../lib/text.ts";
import { settlesWithin } from "../../lib/timers.ts";
import { Line, Pool, writeFrame } from "../../swarm/rpc.ts";
import { ownCommand } from "../users/worker_process.ts";
import type { Caller, Start } from "./verbs.ts";

/** The first of these that exists runs the node. */
const ACCOUNTS = ["muster-swarm", "nobody"];
const ENVOY: Caller = { user: null, grants: ["curator"], isEnvoy: true };

/** A running node, as the envoy sees it. */
export class NodeProcess implements AsyncDisposable {
  /** For the envoy's own calls. */
  readonly pool: Pool = new Pool(() => this.line());
  /** Resolves with why it has ended. */
  readonly ended: Promise<string>;
  readonly #input: WritableStreamDefaultWriter<Uint8Array>;

  private constructor(private readonly child: Deno.ChildProcess, private readonly socket: string) {
    this.#input = child.stdin.getWriter();
    this.ended = passOnLog(child.stderr).then(async (lastWords) => {
      const { code, signal } = await child.status;
      return signal ? `it was ended by ${signal}` : lastWords || `it exited with ${code}`;
    });
  }

  /** Throws with the node's own words if it cannot start. */
  static async start(given: Omit<Start, "ids">): Promise<NodeProcess> {
    const ids = Deno.uid() === 0 ? await unprivileged() : null;
    Deno.mkdirSync(given.folder, { recursive: true, mode: 0o700 });
    if (ids) handOver(given.folder, ids);
    const [program, ...args] = [...ownCommand(), "swarm-node"];
    const piped = { stdin: "piped", stdout: "piped", stderr: "piped" } as const;
    // Naming a uid, even our own, drops root's other groups.
    const child = new Deno.Command(program!, { args, ...piped, ...ids && { uid: 0 } }).spawn();
    const node = new NodeProcess(child, given.socket);
    const line = new TextEncoder().encode(`${JSON.stringify({ ...given, ids })}\n`);
    await node.#input.write(line).catch(() => {/* Reading finds that it has ended. */});
    const ready = await child.stdout.getReader().read();
    if (!ready.done) return node;
    await node[Symbol.asyncDispose]();
    throw new MusterError("unavailable", await node.ended);
  }

  /** A connection on which the node takes the other end to be `caller`. */
  async connect(caller: Caller): Promise<Socket> {
    const socket = connect(this.socket);
    await once(socket, "connect");
    writeFrame(socket.on("error", () => {}), { value: caller });
    return socket;
  }

  /** A connection of the envoy's, for calls that belong together. */
  async line(): Promise<Line> {
    return new Line(await this.connect(ENVOY), "the swarm's process");
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.pool[Symbol.dispose]();
    this.#input.close().catch(() => {});
    if (!await settlesWithin(this.child.status, 5 * SECOND)) this.child.kill("SIGKILL");
    await this.ended;
  }
}

async function unprivileged(): Promise<NonNullable<Start["ids"]>> {
  for (const name of ACCOUNTS) {
    const account = await findOsAccount("passwd", name);
    if (account?.id) return { uid: account.id >>> 0, gid: Number(account.fields[3]) >>> 0 };
  }
  throw new MusterError("notFound", `there is no user ${ACCOUNTS.join(" or ")} to run it as`);
}

/** No node is running meanwhile, and a link that one left is not followed. */
function handOver(path: string, ids: { uid: number; gid: number }): void {
  const { uid, isDirectory, isFile } = Deno.lstatSync(path);
  if (uid === ids.uid) return;
  if (isDirectory) {
    for (const { name } of Deno.readDirSync(path)) {
      handOver(`${path}/${name}`, ids);
    }
  }
  if (isDirectory || isFile) Deno.chownSync(path, ids.uid, ids.gid);
}

/** Copies the node's log into ours, and gives the error that it ended with. */
async function passOnLog(stream: ReadableStream<Uint8Array<ArrayBuffer>>): Promise<string> {
  let tail = "";
  for await (const text of stream.pipeThrough(new TextDecoderStream())) {
    process.stderr.write(text);
    tail = (tail + text).slice(-2000);
  }
  return clip(/^error: (.*)$/m.exec(tail)?.[1] ?? "", 500);
}
