/** Plain HTTP for booting machines: firmware and installers do not know the fleet's authority. */
import { type Address, formatAddress, plainIp } from "../../../../lib/address.ts";
import { SECOND } from "../../../../lib/duration.ts";
import { describeError } from "../../../../lib/errors.ts";
import { untilAborted } from "../../../../lib/shutdown.ts";
import { settlesWithin, sleep } from "../../../../lib/timers.ts";
import { type Finding, pass, skip } from "../../../platform/checks.ts";
import type { Handler } from "../../../platform/http/handler.ts";
import { createRouter, type Router } from "../../../platform/http/router.ts";
import { listenOn } from "../../../platform/listen.ts";
import { Metrics } from "../../../platform/metrics.ts";
import { advertisedHost } from "../../../platform/settings/names.ts";
import { inNetworks } from "../../../platform/settings/network.ts";
import { DEFAULT_BOOT_PORT } from "../../../platform/settings/sandgorgon.ts";
import type { Settings } from "../../../platform/settings/schema.ts";
import type { Parts } from "../parts.ts";
import { claim } from "./claim.ts";
import { ENTRY_PATH } from "./links.ts";
import { plainText } from "./routes.ts";

const RETRY_MS = 5 * SECOND;

export function bootAddress(settings: Settings): { listen: Address; url: string } {
  const { boot_listen, boot_url } = settings.sandgorgon;
  const listen = boot_listen ?? { host: settings.server.api_listen.host, port: DEFAULT_BOOT_PORT };
  // A machine that boots may have no name server yet, so an address is better than a name.
  const host = /^[1-9][\d.]+$/.test(listen.host) ? listen.host : advertisedHost(settings, listen);
  return { listen, url: boot_url ?? `http://${formatAddress({ host, port: listen.port })}` };
}

export class BootListener {
  /** For doctor. */
  finding: Finding = skip("only the primary serves booting machines");

  constructor(private readonly parts: Parts, private readonly handlers: Handler[]) {}

  /** A port that is taken stops no server that a fleet depends on. It is tried again. */
  async run(signal: AbortSignal): Promise<void> {
    const { settings, log, bootUrl } = this.parts;
    const { listen } = bootAddress(settings);
    const router = this.#router();
    while (!signal.aborted) {
      try {
        const server = await listenOn(listen, "sandgorgon.boot_listen", (hostname) =>
          Deno.serve(
            { hostname, port: listen.port, onListen: () => {} },
            (request, { remoteAddr }) => router(request, plainIp(remoteAddr.hostname)),
          ));
        this.finding = pass(`booting machines are served at ${bootUrl}`);
        await untilAborted(signal);
        await settlesWithin(server.shutdown(), SECOND);
      } catch (error) {
        if (this.finding.status !== "fail") {
          log.error("no machine can boot", { error: describeError(error) });
        }
        this.finding = { status: "fail", message: describeError(error) };
        await sleep(RETRY_MS, signal);
      }
    }
  }

  #router(): Router {
    const { settings: { sandgorgon: { boot_networks } }, log } = this.parts;
    const router = createRouter(this.handlers, {
      // No person's credentials count here, so that nobody is led to send them in the clear.
      authenticate: () => undefined,
      otherwise: ({ url, method }, source) => {
        const { pathname, searchParams } = new URL(url);
        if (method !== "GET" || pathname !== ENTRY_PATH) return undefined;
        return plainText(claim(this.parts, searchParams, source));
      },
      metrics: new Metrics(),
      log,
    });
    return (request, source) =>
      !boot_networks || inNetworks(boot_networks, source)
        ? router(request, source)
        : Response.json({ message: `${source} is not in sandgorgon.boot_networks` }, {
          status: 403,
        });
  }
}
