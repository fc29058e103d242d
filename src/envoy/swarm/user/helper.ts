/** The user's own process that holds their unlocked key, in memory alone, until its time is up. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { json } from "node:stream/consumers";
import { z } from "zod/v4";
import { SECOND } from "../../../lib/duration.ts";
import { MusterError, unlessMissing } from "../../../lib/errors.ts";
import { Signer } from "../../../lib/signing.ts";
import { sleep } from "../../../lib/timers.ts";
import { presenceStatement, PURPOSES, sign, type Statement } from "../../../swarm/identity.ts";
import { type Line, Service, verb } from "../../../swarm/rpc.ts";
import type { StateFolder } from "../../state/folder.ts";
import { ownCommand } from "../../users/worker_process.ts";
import { forPuddle } from "../verbs.ts";
import { dialSocket, homeFolder, makeHomeFolder, reachNode } from "./access.ts";
import { requirePuddle } from "./key_file.ts";

const TICK_MS = 2 * SECOND;

const handover = z.object({ key: z.string(), until: z.number() });

const verbs = {
  status: verb("status", {}, { key: z.string(), until: z.number() }),
  // A rekey takes the passphrase, so that an unlocked terminal is not enough to steal a puddle.
  sign: verb("sign", { purpose: z.enum(PURPOSES).exclude(["rekey"]), text: z.string() }, {
    signature: z.string(),
  }),
  /** Shows the puddle to the node again. */
  announce: verb("announce", {}, {}),
  lock: verb("lock", {}, {}),
};

function socketPath(): string {
  return join(homeFolder("puddle"), "helper.sock");
}

/** A running helper. */
export class Helper implements Disposable {
  private constructor(private readonly line: Line, readonly key: string, readonly until: number) {}

  static async find(): Promise<Helper | undefined> {
    try {
      const line = await dialSocket(socketPath(), "the puddle's helper");
      const { key, until } = await line.call(verbs.status, {});
      return new Helper(line, key, until);
    } catch {
      return undefined;
    }
  }

  static async require(): Promise<Helper> {
    const { key } = requirePuddle();
    const found = await Helper.find();
    if (found?.key === key) return found;
    throw new MusterError("forbidden", "your puddle is locked", {
      hint: 'Run "muster-envoy puddle unlock".',
    });
  }

  /** Ends any that is running, and starts one with a private key. */
  static async start(state: StateFolder, key: string, until: number): Promise<void> {
    // Whoever can reach the socket can sign, and a folder that was copied here may be open to all.
    makeHomeFolder("puddle");
    await (await Helper.find())?.lock();
    const [program, ...args] = [...ownCommand(), "puddle", "helper", "--state-dir", state.path];
    const child = spawn(program!, args, {
      detached: true,
      cwd: "/",
      stdio: ["pipe", "pipe", "ignore"],
    });
    child.stdin.on("error", () => {}).end(JSON.stringify({ key, until }));
    const ready = await Promise.race([
      once(child.stdout, "data").then(() => true),
      once(child, "close").then(() => false),
    ]);
    child.stdout.destroy();
    child.unref();
    if (ready) return;
    throw new MusterError("unavailable", `the puddle's helper could not listen at ${socketPath()}`);
  }

  async sign({ purpose, text }: Statement): Promise<string> {
    if (purpose === "rekey") throw new Error("a helper signs no rekey");
    return (await this.line.call(verbs.sign, { purpose, text })).signature;
  }

  async announce(): Promise<void> {
    await this.line.call(verbs.announce, {});
  }

  /** It answers by ending. */
  async lock(): Promise<void> {
    await this.line.call(verbs.lock, {}).catch(() => {});
  }

  [Symbol.dispose](): void {
    this.line[Symbol.dispose]();
  }
}

export async function runHelper(state: StateFolder): Promise<void> {
  const { key, until } = handover.parse(await json(process.stdin));
  const signer = new Signer(key);
  const end = (): never => {
    unlessMissing(() => Deno.removeSync(socketPath()));
    Deno.exit(0);
  };
  // By the clock and not a timer, which would stand still while a laptop sleeps.
  const heedTime = (): void => void (Date.now() >= until && end());

  let attending: Line | undefined;
  const attend = async (): Promise<void> => {
    const line = await reachNode(state);
    try {
      const { envoyId, user } = await line.call(forPuddle.whoAmI, { subsystem: "puddle" });
      const { chain, claim } = requirePuddle();
      const proof = sign(signer, presenceStatement(envoyId, user, signer.publicKey));
      await line.call(forPuddle.attend, {
        key: signer.publicKey,
        chain,
        claim,
        proof,
        home: homedir(),
      });
    } catch (error) {
      line[Symbol.dispose]();
      throw error;
    }
    attending?.[Symbol.dispose]();
    attending = line;
  };

  const service = new Service();
  service.on(verbs.status, () => (heedTime(), { key: signer.publicKey, until }));
  service.on(verbs.sign, (said) => (heedTime(), { signature: sign(signer, said) }));
  service.on(verbs.announce, () => attend().then(() => ({})));
  service.on(verbs.lock, end);
  unlessMissing(() => Deno.removeSync(socketPath()));
  await once(createServer((socket) => service.serve(socket, {})).listen(socketPath()), "listening");
  await attend().catch(() => {});
  console.log("ready");

  while (true) {
    await sleep(Math.max(1, Math.min(TICK_MS, until - Date.now())));
    heedTime();
    // A puddle that has been deleted is not kept alive.
    if (!unlessMissing(() => Deno.lstatSync(socketPath()))) Deno.exit(0);
    if (!attending?.open) await attend().catch(() => {});
  }
}
