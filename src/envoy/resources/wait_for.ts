import { Buffer } from "node:buffer";
import * as fs from "node:fs";
import { dirname, resolve } from "node:path";
import { MIB } from "../../lib/bytes.ts";
import { formatDuration, SECOND } from "../../lib/duration.ts";
import { describeError } from "../../lib/errors.ts";
import { runShell } from "../../lib/process.ts";
import { sleep } from "../../lib/timers.ts";
import type { AttributesOf } from "../../policy/resources/resource_type.ts";
import { waitFor } from "../../policy/resources/wait_for.ts";
import { Folders, openEntry } from "./fs/folders.ts";
import { type Change, provider } from "./provider.ts";
import { httpClient, shownUrl } from "./system/fetch.ts";

type Attributes = AttributesOf<typeof waitFor>;

const LOOK_MS = 10 * SECOND;

export const waitForProvider = provider(waitFor, {
  async check(attributes, { signal }): Promise<Change | undefined> {
    const { gone, interval, timeout } = attributes;
    const deadline = performance.now() + timeout;
    let obstacle: string | undefined;
    const isReady = async (): Promise<boolean> => {
      const limit = AbortSignal.any([signal, AbortSignal.timeout(Math.min(LOOK_MS, timeout))]);
      obstacle = await look(attributes, limit).then(() => undefined, describeError);
      // A look that was cut short does not show that anything has gone.
      return gone ? obstacle !== undefined && !limit.aborted : obstacle === undefined;
    };
    if (await isReady()) return undefined;
    const subject = subjectOf(attributes) + (gone ? " to go" : "");
    return {
      action: "updated",
      summary: `waits for ${subject}`,
      async apply(): Promise<void> {
        while (performance.now() < deadline && !signal.aborted) {
          await sleep(Math.min(interval, deadline - performance.now()), signal);
          if (await isReady()) return;
        }
        const why = obstacle ? `: ${obstacle.replace(/https?:\/\/[^\s)]+/g, shownUrl)}` : "";
        throw new Error(`gave up waiting for ${subject} after ${formatDuration(timeout)}${why}`);
      },
    };
  },
});

function subjectOf({ port, host = "127.0.0.1", path, url }: Attributes): string {
  return port ? `port ${port} of ${host}` : path ?? (url ? shownUrl(url) : "the command");
}

/** Throws what stands in the way. */
async function look(attributes: Attributes, signal: AbortSignal): Promise<void> {
  const { port, host = "127.0.0.1", path, url, command, match } = attributes;
  if (port !== undefined) return (await Deno.connect({ hostname: host, port, signal })).close();
  if (command !== undefined) {
    const { exitCode } = await runShell(command, { cwd: "/", timeoutMs: 2 * LOOK_MS, signal });
    if (exitCode === 0) return;
    throw new Error(exitCode === null ? "it did not end" : `it exited with ${exitCode}`);
  }
  if (path !== undefined && !fs.existsSync(path)) throw new Error("it does not exist");
  const text = url !== undefined ? await headOf(url, signal) : match && tailOf(path!);
  if (match !== undefined && !new RegExp(match, "m").test(text!)) {
    throw new Error("it does not match");
  }
}

async function headOf(url: string, signal: AbortSignal): Promise<string> {
  using client = httpClient();
  const { ok, status, body } = await fetch(url, { client, signal });
  let head = Buffer.alloc(0);
  for await (const chunk of body ?? []) {
    if ((head = Buffer.concat([head, chunk])).length > MIB) break;
  }
  if (!ok) throw new Error(`it answered ${status}`);
  return head.toString();
}

function tailOf(path: string): string {
  using folders = new Folders();
  let entry = folders.find(path)!;
  // A log is often a link to the newest of its kind. Only one that no user controls is followed.
  for (let at = path, n = 0; n < 40 && entry.stats?.isSymbolicLink() && !entry.exposed; n++) {
    at = resolve(folders.realFolder(dirname(at))!, fs.readlinkSync(entry.at));
    entry = folders.find(at)!;
  }
  using file = openEntry(entry.at, "file");
  const tail = Buffer.alloc(Math.min(MIB, file.stats.size));
  fs.readSync(file.fd, tail, 0, tail.length, file.stats.size - tail.length);
  return tail.toString();
}
