import { type Address, formatAddress } from "../../lib/address.ts";
import { describeError, MusterError } from "../../lib/errors.ts";

/**
 * Calls `bind` with the host to listen on: for "every interface" that is both IPv6 and IPv4, or
 * IPv4 alone on a machine without IPv6. A failure names `setting`.
 */
export async function listenOn<T>(
  address: Address,
  setting: string,
  bind: (host: string) => T | Promise<T>,
): Promise<T> {
  let cause: unknown;
  for (const host of address.host === "" ? ["::", "0.0.0.0"] : [address.host]) {
    try {
      return await bind(host);
    } catch (error) {
      cause = error;
      if (inUse(error)) break;
    }
  }
  const reason = inUse(cause) ? "the port is already in use" : describeError(cause);
  throw new MusterError(
    "conflict",
    `cannot listen on ${formatAddress(address)} (${setting}): ${reason}`,
    { cause, hint: `Free that address, or change ${setting} in server.yaml.` },
  );
}

function inUse(error: unknown): boolean {
  return /EADDRINUSE|already in use/i.test(describeError(error));
}
