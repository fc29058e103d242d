/** The server as the SSH client, which is what lets it show a terminal in a page and record it. */
import type { Buffer } from "node:buffer";
import type { Duplex } from "node:stream";
import type { Ending } from "../../../contract/scrier.ts";
import { SECOND } from "../../../lib/duration.ts";
import { describeError, MusterError } from "../../../lib/errors.ts";
import type { ClientChannel } from "../../platform/libraries/ssh.ts";
import type { FarEnd, Lifetime } from "./far_end.ts";
import type { Plan } from "./plan.ts";
import type { Recorder } from "./recordings.ts";
import type { Relay } from "./relay.ts";

const LOGIN_MS = 30 * SECOND;
const END_OF_INPUT = "\x04";
const NEWLINE = 0x0a;

interface Login extends Lifetime {
  plan: Plan;
  privateKey: string;
  /** Starts the recording, if there is to be one. */
  record(): Recorder | undefined;
}

/** A key for one login. Its private half never leaves this process. */
export async function generateKey(): Promise<{ private: string; public: string }> {
  const { utils } = await import("../../platform/libraries/ssh.ts");
  for (;;) {
    const pair = utils.generateKeyPairSync("ed25519");
    // ssh2 drops a leading zero byte, which spoils one key in 256.
    if (utils.parseKey(pair.private) instanceof Error) continue;
    return { private: pair.private, public: pair.public.split(" ", 2).join(" ") };
  }
}

/** Logs in now. The shell starts when the client attaches, so that it misses nothing. */
export async function logIn(tunnel: Duplex, login: Login): Promise<FarEnd> {
  const { plan: { osUser, port, request }, privateKey, signal, end } = login;
  const { Client } = await import("../../platform/libraries/ssh.ts");
  signal.throwIfAborted();
  // ssh2 takes only a close for the end, and a tunnel may stay half open.
  tunnel.on("end", () => tunnel.end());
  const client = new Client();
  signal.addEventListener("abort", () => client.end());
  await new Promise<void>((resolve, reject) => {
    client.on("ready", () => resolve()).on("error", reject)
      .on("close", () => reject(new Error("it hung up")))
      .connect({
        sock: tunnel,
        username: osUser,
        privateKey,
        readyTimeout: LOGIN_MS,
        algorithms: {
          cipher: ["aes128-gcm@openssh.com", "aes256-gcm@openssh.com", "aes128-ctr", "aes256-ctr"],
        },
      });
  }).catch((cause) => {
    if (cause.level !== "client-authentication") {
      throw new Error(`no SSH login on port ${port}: ${describeError(cause)}`, { cause });
    }
    throw new MusterError("forbidden", `sshd refused the key for ${osUser}`, {
      hint: "It must read ~/.ssh/authorized_keys and allow this user. Its log has the cause.",
    });
  });
  let shown = false;
  client.on("error", (error) => end({ reason: `SSH failed: ${error.message}`, failed: true }));
  client.on("close", () => shown || end({ reason: "sshd closed the connection", failed: true }));

  return async (relay) => {
    const { command, term, cols, rows, width = 0, height = 0 } = request;
    const recorder = login.record();
    const pty = { term, cols, rows, width, height };
    let [channel, size]: [ClientChannel?, [number, number]?] = [];
    const resize = (): void => {
      if (channel && size) channel.setWindow(size[1], size[0], 0, 0);
    };
    relay.onResize = (...wanted) => {
      size = wanted;
      if (recorded(login, () => recorder?.resize(...wanted))) resize();
    };
    await new Promise<void>((resolve, reject) => {
      const opened = (error: Error | undefined, own: ClientChannel): void => {
        if (error) return reject(error);
        // At once, since the exit of a quick command may come in the same packet.
        show(channel = own, relay, { ...login, recorder });
        shown = true;
        resolve();
      };
      // Without a locale a shell takes each byte of a character for one of its own.
      const env = { LANG: "C.UTF-8" };
      if (command) client.exec(command, { pty, env }, opened);
      else client.shell(pty, { env }, opened);
    });
    resize();
  };
}

function show(
  channel: ClientChannel,
  { stream }: Relay,
  session: Lifetime & { recorder: Recorder | undefined },
): void {
  let ending: Ending = { reason: "sshd closed the connection", failed: true };
  channel.on("exit", (code: number | null, signal?: string) => {
    ending = code === null
      ? { reason: `the shell was ended by ${signal}`, failed: true }
      : { reason: `the shell exited with ${code}`, failed: false, exit_code: code };
  });
  channel.on("data", (bytes: Buffer) => {
    if (recorded(session, () => session.recorder?.output(bytes)) && !stream.write(bytes)) {
      channel.pause();
    }
  });
  channel.stderr.resume();
  channel.on("error", () => {}).on("close", () => stream.end());
  stream.on("drain", () => channel.resume()).on("finish", () => session.end(ending));
  // In the middle of a line, the first of these only hands the line over.
  let midLine = false;
  stream.on("data", (bytes: Buffer) => midLine = bytes.at(-1) !== NEWLINE);
  stream.on("end", () => channel.writable && channel.write(END_OF_INPUT.repeat(midLine ? 2 : 1)));
  stream.pipe(channel, { end: false });
}

/** What cannot be recorded does not happen: the session ends instead. */
function recorded({ signal, end }: Lifetime, write: () => void): boolean {
  if (signal.aborted) return false;
  try {
    write();
    return true;
  } catch (error) {
    end({ reason: `the recording failed: ${describeError(error)}`, failed: true });
    return false;
  }
}
