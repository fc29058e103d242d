import { unlessMissing } from "../../lib/errors.ts";

const LISTENING = "0A";

export interface TcpSocket {
  listening: boolean;
  /** As {@link asListed} writes it, after a longer prefix for IPv6. */
  remote: string;
  uid: number;
  inode: string;
}

/** This host's sockets with a local port, as Linux lists them. Other systems give none. */
export function socketsOn(port: number): TcpSocket[] {
  const suffix = `:${hex(port, 4)}`;
  return ["tcp", "tcp6"]
    .flatMap((table) =>
      unlessMissing(() => Deno.readTextFileSync(`/proc/net/${table}`))?.split("\n") ?? []
    )
    .filter((line) => line.includes(suffix))
    .map((line) => line.trim().split(/\s+/))
    .filter(([, local]) => local?.endsWith(suffix))
    .map(([, , remote = "", state, , , , uid, , inode = ""]) => (
      { listening: state === LISTENING, remote, uid: Number(uid), inode }
    ));
}

/** The last four bytes of a loopback address, in reverse, and a port. */
export function asListed(address: string, port: number): string {
  const bytes = address === "::1" ? [0, 0, 0, 1] : address.split(".").map(Number);
  return `${bytes.reverse().map((byte) => hex(byte, 2)).join("")}:${hex(port, 4)}`;
}

function hex(value: number, digits: number): string {
  return value.toString(16).toUpperCase().padStart(digits, "0");
}
