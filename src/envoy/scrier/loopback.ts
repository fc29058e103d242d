import { randomInt } from "node:crypto";
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { SECOND } from "../../lib/duration.ts";
import { describeError, errorCode, MusterError } from "../../lib/errors.ts";
import type { OsAccount } from "../../lib/os_accounts.ts";
import { socketsOn } from "./socket_table.ts";

const DIAL_MS = 10 * SECOND;

/**
 * Connects to this host and no other. Linux has all of 127/8, so there a connection can come from
 * an address of its own, to which a key is then tied.
 */
export async function dialLoopback(
  port: number,
  { fromOwnAddress }: { fromOwnAddress: boolean },
): Promise<Socket> {
  const localAddress = fromOwnAddress && Deno.build.os === "linux"
    ? `127.${randomInt(1, 255)}.${randomInt(256)}.${randomInt(1, 255)}`
    : undefined;
  let failure: unknown;
  for (const where of [{ host: "127.0.0.1", localAddress }, { host: "::1" }]) {
    const socket = connect({ ...where, port, allowHalfOpen: true }).on("error", () => {});
    try {
      await once(socket, "connect", { signal: AbortSignal.timeout(DIAL_MS) });
      return socket.setNoDelay(true);
    } catch (error) {
      socket.destroy();
      failure ??= error;
    }
  }
  throw new MusterError(
    "unavailable",
    errorCode(failure) === "ECONNREFUSED"
      ? `nothing listens on port ${port} of this host's loopback`
      : `cannot reach port ${port} of this host's loopback: ${describeError(failure)}`,
  );
}

/** Anyone may listen on a free high port, pose as sshd there, and read what an admin types. */
export function refuseImpostor(port: number, account: OsAccount): void {
  const stranger = socketsOn(port).filter(({ listening }) => listening).map(({ uid }) => uid)
    .find((uid) => uid !== 0 && uid !== account.id);
  if (stranger === undefined) return;
  throw new MusterError(
    "forbidden",
    `port ${port} is held by uid ${stranger}, who is neither root nor ${account.name}`,
  );
}
