/** Inventory is read a slice of the fleet at a time, so that check-ins keep their pace. */
import type { InventoryEntry } from "../../../contract/traits.ts";
import { slicer } from "../../../lib/timers.ts";
import type { Reader } from "../../platform/database/connection.ts";
import { API_HEADERS } from "../../platform/http/headers.ts";
import type { Envoy } from "../envoys/mod.ts";
import { flatten, groupOf, traitAt, traitIs } from "../../../policy/trait_paths.ts";
import { groupsMentioning, hashesOfGroup, readGroups } from "./store.ts";

const SLICE = 200;

/** The envoys that meet every `PATH=VALUE` condition. */
export async function selectEnvoys(
  db: Reader,
  envoys: Envoy[],
  conditions: readonly string[],
): Promise<Envoy[]> {
  let chosen = envoys;
  for (const condition of conditions) chosen = await meeting(db, chosen, condition);
  return chosen;
}

/** Hosts are much alike, so a group is read and judged once for all that have the same. */
async function meeting(db: Reader, envoys: Envoy[], condition: string): Promise<Envoy[]> {
  const equals = condition.indexOf("=");
  const [path, text] = [condition.slice(0, equals), condition.slice(equals + 1)];
  const name = groupOf(path);
  const verdicts = new Map<string, boolean>();
  const met = new Set<string>();
  const pause = slicer();
  for (const slice of slices(envoys)) {
    const rows = hashesOfGroup(db, name, slice.map(({ id }) => id));
    const unseen: string[] = [];
    for (const { envoy_id, hash } of rows) {
      if (verdicts.has(hash)) continue;
      verdicts.set(hash, false);
      unseen.push(envoy_id);
    }
    for (const { hash, json } of groupsMentioning(db, unseen, { name, text })) {
      verdicts.set(hash, traitIs(traitAt({ [name]: JSON.parse(json) }, path), text));
    }
    for (const { envoy_id, hash } of rows) if (verdicts.get(hash)) met.add(envoy_id);
    await pause();
  }
  return envoys.filter(({ id }) => met.has(id));
}

interface View {
  /** None means every trait. */
  show: string[];
  collectedAt(envoyId: string): string | null;
}

/** The answer is streamed, since every trait of a large fleet is too much to hold. */
export function inventoryResponse(db: Reader, envoys: Envoy[], view: View): Response {
  const body = ReadableStream.from(inventoryJson(db, envoys, view));
  const headers = { ...API_HEADERS, "content-type": "application/json" };
  return new Response(body, { headers });
}

async function* inventoryJson(
  db: Reader,
  envoys: Envoy[],
  { show, collectedAt }: View,
): AsyncGenerator<Uint8Array> {
  const [pause, encoder] = [slicer(), new TextEncoder()];
  const groups = show.length > 0 ? show.map(groupOf) : undefined;
  let separator = "";
  yield encoder.encode(`{"count":${envoys.length},"envoys":[`);
  for (const slice of slices(envoys)) {
    const found = readGroups(db, slice.map(({ id }) => id), groups);
    const entries = slice.map(({ id, hostname, ip }): InventoryEntry => {
      const own = found.get(id) ?? {};
      const traits = flatten(own, groups ? show : Object.keys(own));
      return { hostname, ip_address: ip, collected_at: collectedAt(id), traits };
    });
    yield encoder.encode(separator + JSON.stringify(entries).slice(1, -1));
    separator = ",";
    await pause();
  }
  yield encoder.encode("]}");
}

function* slices(envoys: Envoy[]): Generator<Envoy[]> {
  for (let start = 0; start < envoys.length; start += SLICE) {
    yield envoys.slice(start, start + SLICE);
  }
}
