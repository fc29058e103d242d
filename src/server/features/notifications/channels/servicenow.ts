import { z } from "zod/v4";
import { MIB } from "../../../../lib/bytes.ts";
import type { SettingsOf } from "../../../platform/settings/integrations.ts";
import { type Connected, type HostFacts, type Kit, Undelivered } from "./channel.ts";
import { basicAuth } from "./http.ts";

const [OPERATIONAL, NOT_OPERATIONAL, RETIRED] = ["1", "2", "6"];

const answer = z.object({
  result: z.object({
    items: z.array(z.object({ errors: z.array(z.object({ message: z.string() })).default([]) })),
  }),
});

/**
 * An event brings its host's item in the CMDB up to date. It goes through Identification and
 * Reconciliation, which finds an item that is already there, where the Table API would add another.
 */
export function servicenow(
  settings: SettingsOf<"servicenow">,
  { post, describeHost }: Kit,
): Connected {
  async function reconcile(path: string, hosts: object[], signal: AbortSignal): Promise<void> {
    const query = new URLSearchParams({ sysparm_data_source: settings.source });
    const { data } = answer.safeParse(
      await post(`${settings.instance}/api/now/identifyreconcile${path}?${query}`, {
        body: { items: hosts.map((values) => ({ className: settings.class, values })) },
        headers: { authorization: basicAuth(settings), accept: "application/json" },
        signal,
      }),
    );
    if (!data) throw new Undelivered("its answer is not the API's. Is the instance asleep?");
    const [error] = data.result.items.flatMap(({ errors }) => errors);
    if (error) throw new Undelivered(`it refused an item: ${error.message}`, { final: true });
  }
  return {
    address: settings.instance,
    channel: {
      batch: 50,
      hostsOnly: true,
      send(events, signal): Promise<void> {
        const ids = new Set(events.flatMap(({ envoy }) => envoy?.id ?? []));
        return reconcile("", [...ids].map((id) => valuesOf(describeHost(id))), signal);
      },
      // A query says what would be done, and changes nothing.
      test: (_, signal) => reconcile("/query", [{ name: "muster-test" }], signal),
    },
  };
}

function valuesOf(host: HostFacts): Record<string, string | undefined> {
  const { hostname, ip, status, os, osVersion, cpuCount, memoryBytes } = host;
  const running = status === "offline" ? NOT_OPERATIONAL : OPERATIONAL;
  return {
    name: hostname,
    host_name: hostname,
    ip_address: ip,
    os,
    os_version: osVersion,
    cpu_count: cpuCount?.toString(),
    ram: memoryBytes ? String(Math.round(memoryBytes / MIB)) : undefined,
    operational_status: status === "revoked" ? RETIRED : running,
    comments: `Muster: ${status}`,
  };
}
