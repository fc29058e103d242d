import { readdirSync } from "node:fs";
import type { Socket } from "node:net";
import type { OsAccount } from "../../lib/os_accounts.ts";
import { LOAN_MS } from "./lent_keys.ts";
import { asListed, socketsOn } from "./socket_table.ts";

const EVERY_MS = 50;

/**
 * Calls `then` once an SSH connection that we cannot read has logged in. sshd shows that by handing
 * the connection to a new process of the user. Call it before the client has sent anything.
 */
export function onLogin(socket: Socket, account: OsAccount, then: () => void): void {
  if (Deno.build.os !== "linux") return;
  const [port, ours] = [socket.remotePort!, asListed(socket.localAddress!, socket.localPort!)];
  const [older, deadline] = [new Set(readdirSync("/proc")), performance.now() + LOAN_MS];
  let inode = 0;
  const timer = setInterval(() => {
    // It is 0 until sshd has accepted the connection.
    inode ||= Number(socketsOn(port).find(({ remote }) => remote.endsWith(ours))?.inode ?? 0);
    const done = inode > 0 &&
      readdirSync("/proc").some((pid) => !older.has(pid) && holds(pid, account.id, inode));
    if (done || socket.destroyed || performance.now() > deadline) clearInterval(timer);
    if (done) then();
  }, EVERY_MS);
  Deno.unrefTimer(Number(timer));
}

function holds(pid: string, uid: number, inode: number): boolean {
  try {
    return Deno.readTextFileSync(`/proc/${pid}/status`).includes(`\nUid:\t${uid}\t`) &&
      readdirSync(`/proc/${pid}/fd`)
        .some((fd) => Deno.readLinkSync(`/proc/${pid}/fd/${fd}`) === `socket:[${inode}]`);
  } catch {
    return false; // It has ended, or is not ours to look into.
  }
}
