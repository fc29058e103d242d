import type { Buffer } from "node:buffer";
import { isIPv4 } from "node:net";
import { isWildcardHost } from "../../../../lib/address.ts";
import { describeError } from "../../../../lib/errors.ts";
import type { Log } from "../../../../lib/log.ts";
import { untilAborted } from "../../../../lib/shutdown.ts";
import { sleep } from "../../../../lib/timers.ts";
import type { Settings } from "../../../platform/settings/schema.ts";

interface Deps {
  settings: Pick<Settings, "spanner" | "server">;
  /** The datagram to send now. */
  say(): string;
  hear(text: string): void;
  log: Log;
}

/** Routers that carry multicast may pass it on, for a group outside 224.0.0.0/24. */
const HOPS = 16;

/** Sends and hears datagrams until aborted. Where that cannot be done it says so, and tries again. */
export async function multicast(deps: Deps, signal: AbortSignal): Promise<void> {
  const { settings: { spanner }, log } = deps;
  for (let told = ""; !signal.aborted; await sleep(spanner.snapshot.tier1_interval, signal)) {
    await useSocket(deps, signal).catch((error) => {
      if (told === (told = describeError(error))) return;
      log.warn("multicast does not work here, so counters come by pull alone", { error });
    });
  }
}

async function useSocket({ settings, say, hear }: Deps, signal: AbortSignal): Promise<void> {
  const { transport: { multicast_group: group, multicast_port: port }, snapshot } =
    settings.spanner;
  const { host } = settings.server.api_listen;
  // A server that keeps its API to one address keeps its gossip to that network.
  const chosen = host === "localhost" ? "127.0.0.1" : host;
  const through = isIPv4(chosen) && !isWildcardHost(chosen) ? chosen : undefined;
  const socket = (await import("node:dgram")).createSocket({ type: "udp4", reuseAddr: true });
  const failure = new Promise<never>((_, reject) => socket.on("error", reject));
  const ended = Promise.race([failure, untilAborted(signal)]);
  try {
    socket.on("message", (bytes: Buffer) => hear(bytes.toString()));
    await Promise.race([ended, new Promise<void>((resolve) => socket.bind(port, resolve))]);
    socket.addMembership(group, through);
    if (through) socket.setMulticastInterface(through);
    socket.setMulticastTTL(HOPS);
    socket.setMulticastLoopback(true);
    for (; !signal.aborted; await sleep(snapshot.tier1_interval, signal)) {
      await new Promise<void>((resolve, reject) =>
        socket.send(say(), port, group, (error) => error ? reject(error) : resolve())
      );
    }
  } finally {
    socket.close();
  }
}
