/** The process in which a usercrate's resources are checked and applied, as that user. */
import { Buffer } from "node:buffer";
import process from "node:process";
import { deserialize } from "node:v8";
import { describeError } from "../../lib/errors.ts";
import { findOsAccount } from "../../lib/os_accounts.ts";
import { shutdownSignal } from "../../lib/shutdown.ts";
import type { TreeFile } from "../../policy/tree/files.ts";
import { type Change, FailureWithOutput, type Host, type Managed } from "../resources/provider.ts";
import {
  type Call,
  frame,
  type FromWorker,
  HEADER_BYTES,
  type Order,
  type Reply,
} from "./protocol.ts";

/** Takes orders until its input ends. It starts as root, since the user cannot read the program. */
export async function work(user: string): Promise<void> {
  await become(user);
  // Only now, because these look at who we are when they load.
  const { Folders } = await import("../resources/fs/folders.ts");
  const { providerOf } = await import("../resources/mod.ts");
  const signal = shutdownSignal();
  await using cleanup = new AsyncDisposableStack();
  const folders = cleanup.use(new Folders());
  let change: Change | undefined;
  for (let order; (order = receive<Order>());) {
    try {
      if (order.order === "apply") send({ output: await change!.apply() || undefined });
      else {
        folders.forget();
        const host = { ...remoteHost(order), folders, cleanup, signal };
        change = await (await providerOf(order.type)).check(order.attributes, host);
        send({
          change: change && { action: change.action, summary: change.summary, diff: change.diff },
        });
      }
    } catch (error) {
      const output = error instanceof FailureWithOutput ? error.output : "";
      send({ error: describeError(error), output });
    }
  }
}

/** Gives up root for good. */
export async function become(user: string): Promise<void> {
  const account = await findOsAccount("passwd", user);
  if (!account) throw new Error(`there is no user "${user}" on this host`);
  const [, , , gid, , HOME = "/", SHELL = "/bin/sh"] = account.fields;
  // Nothing of root's environment reaches the user's programs, but where to find things.
  for (const name of Object.keys(Deno.env.toObject())) {
    if (!/^(PATH|LANG|LC_\w+|TZ|(https?|no)_proxy)$/i.test(name)) Deno.env.delete(name);
  }
  for (const [name, value] of Object.entries({ HOME, SHELL, USER: user, LOGNAME: user })) {
    Deno.env.set(name, value);
  }
  Deno.chdir("/");
  process.umask(0o022);
  process.setgid!(Number(gid));
  process.setuid!(account.id);
}

function remoteHost(
  { id, notified, followsChange, facilities }: Extract<Order, { order: "check" }>,
): Omit<Host, "folders" | "cleanup" | "signal"> {
  return {
    notified,
    facilities,
    template: (name) => Promise.try(() => call<string>("template", name)),
    source: (name) => ({
      ...call<Omit<TreeFile, "chunks">>("source", name),
      *chunks(): Generator<Uint8Array> {
        call("source", name);
        for (let chunk; (chunk = call<Uint8Array | undefined>("chunk", name));) yield chunk;
      },
    }),
    around: {
      id,
      holds: (condition) => Promise.try(() => call<boolean>("holds", condition)),
      managedByOthers: () => Promise.try(() => call<Managed>("managedByOthers", "")),
      upcoming: () => [],
      ...followsChange === undefined ? {} : { followsChange: () => followsChange },
    },
  };
}

/** It blocks, since a file's chunks are read without awaiting. */
function call<T>(name: Call["call"], argument: string): T {
  send({ call: name, argument });
  const reply = receive<Reply>() ?? { error: "the envoy has gone" };
  if ("error" in reply) throw new Error(reply.error);
  return reply.value as T;
}

function send(message: FromWorker): void {
  for (let rest = frame(message); rest.length > 0;) {
    rest = rest.subarray(Deno.stdout.writeSync(rest));
  }
}

function receive<T>(): T | undefined {
  const header = readExactly(HEADER_BYTES);
  const body = header && readExactly(header.readUInt32BE());
  return body && deserialize(body);
}

function readExactly(length: number): Buffer | undefined {
  const bytes = Buffer.alloc(length);
  for (let done = 0; done < length;) {
    const read = Deno.stdin.readSync(bytes.subarray(done));
    if (read === null) return undefined;
    done += read;
  }
  return bytes;
}
