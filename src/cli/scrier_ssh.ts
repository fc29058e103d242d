import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import type { Attachment } from "../client/relay.ts";
import { openSession, type SessionRequest } from "../client/remote_session.ts";
import type { Ending } from "../contract/scrier.ts";
import { KIB } from "../lib/bytes.ts";
import { errorCode, MusterError } from "../lib/errors.ts";
import { remark } from "../lib/terminal.ts";
import { decodeText } from "../lib/text.ts";
import { readText } from "./reading.ts";
import { joinSocket, listenLocally } from "./scrier_forward.ts";
import { findConnection } from "./server_access.ts";

interface Options {
  port?: number;
  key?: string;
}

type Opened = Awaited<ReturnType<typeof openSession>>;

export async function ssh(host: string, words: string[], { port, key }: Options): Promise<void> {
  const term = Deno.env.get("TERM") ?? "";
  const opened = await openSession(findConnection(), {
    envoy_id: host,
    protocol: "ssh",
    client: "cli",
    port,
    ssh_public_key: key && publicKeyOf(key),
    command: words.join(" ") || undefined,
    term: /^[\w.+-]{1,64}$/.test(term) ? term : undefined,
    ...terminalSize(),
  });
  if (opened.session.relay === "raw") Deno.exit(await runOpenSsh(opened, words, key));

  if (opened.session.recorded) remark("This terminal is recorded.");
  const interactive = Deno.stdin.isTerminal();
  if (interactive) Deno.stdin.setRaw(true);
  if (Deno.build.os !== "windows") {
    Deno.addSignalListener("SIGWINCH", () => {
      const size = terminalSize();
      if (size) opened.resize(size.cols, size.rows);
    });
  }
  const ending = await joinStdio(opened).finally(() => interactive && Deno.stdin.setRaw(false));
  leave(ending);
}

export async function proxy(host: string, { port, key }: Options): Promise<void> {
  const connection = findConnection();
  const request: SessionRequest = { envoy_id: host, protocol: "ssh", client: "proxy", port };
  const opened = await openSession(connection, {
    ...request,
    ssh_public_key: key && publicKeyOf(key),
  })
    .catch(async (error) => {
      const keyless = error instanceof MusterError && error.fields.needs_key;
      if (!keyless || !Deno.env.get("SSH_AUTH_SOCK")) throw error;
      return openSession(connection, { ...request, ssh_public_key: await keyInAgent() });
    });
  // OpenSSH hangs up on its proxy when it is done.
  if (Deno.build.os !== "windows") {
    Deno.addSignalListener("SIGHUP", () => opened.close());
  }
  leave(await joinStdio(opened));
}

/** A read of standard input that is under way would keep the process alive. */
function leave({ failed, reason, exit_code = 0 }: Ending): never {
  if (failed) remark(`The session has ended: ${reason}.`);
  Deno.exit(failed ? 1 : exit_code);
}

async function joinStdio({ stream, ended, close }: Attachment): Promise<Ending> {
  sendStdin(stream).catch(close);
  void ended.then(() => stream.heardEnd());
  try {
    for await (const chunk of stream.iterator({ destroyOnReturn: false })) {
      for (let rest: Uint8Array = chunk; rest.length > 0;) {
        rest = rest.subarray(await Deno.stdout.write(rest));
      }
    }
  } catch {
    close(); // Whoever read our output has gone.
  }
  return await ended;
}

async function sendStdin(stream: Duplex): Promise<void> {
  const buffer = new Uint8Array(64 * KIB);
  for (let read; (read = await Deno.stdin.read(buffer)) !== null;) {
    const bytes = buffer.slice(0, read);
    await new Promise((resolve) => stream.write(bytes, resolve));
  }
  stream.end();
}

/** Only the holder of a key can log in with it, so the user's own OpenSSH does. */
async function runOpenSsh(opened: Opened, words: string[], key?: string): Promise<number> {
  const { os_user, hostname } = opened.session;
  const { listener, port } = await listenLocally(0, (socket) => {
    listener.close();
    void joinSocket(socket, opened)
      .then(({ failed, reason }) => failed && remark(`The session has ended: ${reason}.`));
  });
  const where = [`HostName=127.0.0.1`, `HostKeyAlias=${hostname}`, "ProxyCommand=none"];
  const args = [
    ...[...where, "ControlPath=none"].flatMap((option) => ["-o", option]),
    // The envoy's certificate has vouched for the host. A key that has changed is still refused.
    ...["-o", "StrictHostKeyChecking=accept-new", "-p", String(port), "-l", os_user],
    // A command gets a terminal too, as it does when the server is the client.
    ...Deno.stdin.isTerminal() && Deno.stdout.isTerminal() ? ["-t"] : [],
    ...key ? ["-i", key.replace(/\.pub$/, "")] : [],
    ...["--", hostname, ...words],
  ];
  try {
    return (await new Deno.Command("ssh", { args }).spawn().status).code;
  } catch (cause) {
    if (errorCode(cause) !== "ENOENT") throw cause;
    throw new MusterError("notFound", "logging in with a key of your own needs OpenSSH's ssh");
  } finally {
    listener.close();
    opened.close();
  }
}

function terminalSize(): { cols: number; rows: number } | undefined {
  if (!Deno.stdout.isTerminal()) return undefined;
  const { columns, rows } = Deno.consoleSize();
  return columns && rows
    ? { cols: Math.min(columns, 1000), rows: Math.min(rows, 1000) }
    : undefined;
}

/** Never gives the text of a private key, which must not leave this machine. */
function publicKeyOf(file: string): string {
  const path = existsSync(`${file}.pub`) ? `${file}.pub` : file;
  const text = readText(path, "the key").trim();
  if (/^(ssh|ecdsa|sk)-\S+\s+AAAA.*$/.test(text)) return text.split(/\s+/, 2).join(" ");
  throw new MusterError("invalid", `${path} does not hold one OpenSSH public key`, {
    hint: `To make it from a private key: ssh-keygen -y -f ${file} > ${file}.pub`,
  });
}

/** Makes a key that only ssh-agent holds, for two minutes. OpenSSH then finds it there. */
async function keyInAgent(): Promise<string> {
  const folder = Deno.makeTempDirSync({ prefix: "muster-key-" });
  const file = join(folder, "key");
  try {
    for (
      const [program, ...args] of [
        ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "muster-scrier", "-f", file],
        ["ssh-add", "-t", "120", file],
      ]
    ) {
      const { success, stderr } = await new Deno.Command(program!, { args, stdin: "null" })
        .output();
      if (!success) {
        throw new MusterError("unavailable", `${program}: ${decodeText(stderr).trim()}`);
      }
    }
    return publicKeyOf(file);
  } finally {
    Deno.removeSync(folder, { recursive: true });
  }
}
