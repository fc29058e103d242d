/** Assets from NetBox and from Snipe-IT. */
import { Buffer } from "node:buffer";
import { resolve } from "node:path";
import { z } from "zod/v4";
import { IMPORT_LIMITS } from "../../../../contract/sandgorgon.ts";
import { formatBytes } from "../../../../lib/bytes.ts";
import { MINUTE, SECOND } from "../../../../lib/duration.ts";
import { describeError, MusterError } from "../../../../lib/errors.ts";
import { splitMacs } from "../../../../lib/mac.ts";
import { Masker } from "../../../../lib/masker.ts";
import { oneLine } from "../../../../lib/text.ts";
import { sleep } from "../../../../lib/timers.ts";
import type { AssetSource } from "../../../platform/settings/sandgorgon.ts";
import { asTag, requireWithinLimit, type Row, type Sheet } from "./sheet.ts";

const PAGE = 500;
const DEVICES_AT_ONCE = 100;
const MOST_WAITS = 3;
const BAD_GATEWAY = 502;

const text = z.string().catch("");
const named = z.object({ name: text }).catch({ name: "" }).transform(({ name }) => name);

const device = z.object({
  id: z.int(),
  serial: text,
  device_type: z.object({ model: text, manufacturer: named }).nullish(),
  site: named,
  location: named,
  rack: named,
  position: z.number().nullish(),
  tags: z.array(z.object({ slug: z.string() })).catch([]),
  oob_ip: z.object({ address: text }).nullish(),
});
const port = z.object({
  id: z.int(),
  device: z.object({ id: z.int() }),
  mac_address: text,
  mgmt_only: z.boolean().catch(false),
  type: z.object({ value: text }).nullish(),
});
const hardware = z.object({
  id: z.int(),
  serial: text,
  asset_tag: text,
  model: named,
  manufacturer: named,
  location: named,
  rtd_location: named,
  // It is an empty list when there are none.
  custom_fields: z.record(z.string(), z.object({ value: text, field_format: text })).catch({}),
});

type Fields = Record<string, string | string[] | undefined>;

export async function readRemote(
  kind: "netbox" | "snipeit",
  { root, source, filter }: { root: string; source: AssetSource; filter: string | undefined },
): Promise<Sheet> {
  const ca = source.ca_file &&
    await Deno.readTextFile(resolve(root, source.ca_file)).catch((error) => {
      throw new MusterError(
        "conflict",
        `cannot read sandgorgon.${kind}.ca_file: ${describeError(error)}`,
      );
    });
  using client = Deno.createHttpClient({ caCerts: ca ? [ca] : [] });
  const service = new Service(kind, source, client);
  const records = await (kind === "netbox" ? fromNetbox : fromSnipeIt)(service, filter ?? "");
  const rows = records.filter(([, { serial }]) => String(serial).trim()).map((
    [row, fields],
  ): Row => (
    { row, fields: Object.fromEntries(Object.entries(fields).filter(([, value]) => value?.length)) }
  ));
  return { rows, errors: [], skipped: records.length - rows.length, ignoredColumns: [] };
}

async function fromNetbox(service: Service, filter: string): Promise<[number, Fields][]> {
  const devices = await service.list(
    "api/dcim/devices/",
    `${filter}&ordering=id&exclude=config_context`,
    device,
  );
  const macs = new Map(devices.map(({ id }) => [id, [] as string[]]));
  for (let at = 0; at < devices.length; at += DEVICES_AT_ONCE) {
    const which = devices.slice(at, at + DEVICES_AT_ONCE).map(({ id }) => `device_id=${id}`).join(
      "&",
    );
    for (const own of await service.list("api/dcim/interfaces/", `${which}&ordering=id`, port)) {
      const boots = !own.mgmt_only && !/^(virtual|bridge|lag)$/.test(own.type?.value ?? "");
      if (boots && own.mac_address) macs.get(own.device.id)?.push(own.mac_address);
    }
  }
  return devices.map((
    { id, serial, device_type, site, location, rack, position, tags, oob_ip },
  ) => [id, {
    serial,
    manufacturer: device_type?.manufacturer,
    model: device_type?.model,
    location: [site, location, rack, position && `U${position}`].filter(Boolean).join(" / "),
    tags: tags.map(({ slug }) => slug),
    macs: macs.get(id),
    bmc_address: oob_ip?.address.replace(/\/\d+$/, "").replace(/^.*:.*$/, "[$&]"),
  }]);
}

async function fromSnipeIt(service: Service, filter: string): Promise<[number, Fields][]> {
  const assets = await service.list("api/v1/hardware", `${filter}&sort=id&order=asc`, hardware);
  return assets.map((own) => [own.id, {
    serial: unescaped(own.serial),
    manufacturer: unescaped(own.manufacturer),
    model: unescaped(own.model),
    location: unescaped(own.location || own.rtd_location),
    tags: own.asset_tag &&
      [`asset-tag:${asTag(unescaped(own.asset_tag)).replace(/[^\p{L}\p{N}_.:/=@+-]/gu, "_")}`],
    macs: Object.entries(own.custom_fields)
      .filter(([name, { field_format }]) =>
        field_format === "MAC" && !/bmc|ipmi|ilo|idrac/i.test(name)
      )
      .flatMap(([, { value }]) => splitMacs(value)),
  }]);
}

/** Snipe-IT escapes its JSON's text as if for HTML. */
function unescaped(text: string): string {
  const characters: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', "#039": "'" };
  return text.replace(/&(amp|lt|gt|quot|#039);/g, (_, name: string) => characters[name]!);
}

class Service {
  readonly #name: string;

  constructor(
    private readonly kind: "netbox" | "snipeit",
    private readonly source: AssetSource,
    private readonly client: Deno.HttpClient,
  ) {
    this.#name = kind === "netbox" ? "NetBox" : "Snipe-IT";
  }

  /** By offset, since a link to the next page may name another host, and the token goes to none. */
  async list<T extends { id: number }>(
    path: string,
    query: string,
    item: z.ZodType<T>,
  ): Promise<T[]> {
    const page = z.union([
      z.object({ count: z.int(), results: z.array(item) })
        .transform(({ count, results }) => ({ total: count, rows: results })),
      z.object({ total: z.int(), rows: z.array(item) }),
    ]);
    const url = new URL(`${this.source.url.replace(/(\/api(\/v1)?)?\/*$/, "")}/${path}?${query}`);
    url.searchParams.set("limit", String(PAGE));
    const all = new Map<number, T>();
    for (let first: number | undefined;;) {
      url.searchParams.set("offset", String(all.size));
      const { data } = page.safeParse(await this.#get(url));
      if (!data) throw this.#fault(`gave no list for /${path}. Check its address and token`);
      requireWithinLimit(data.total);
      const before = all.size;
      for (const row of data.rows) all.set(row.id, row);
      if (data.total !== (first ??= data.total) || (all.size === before && before < first)) {
        throw this.#fault("changed its list while that was read. Try again");
      }
      if (all.size >= first) return [...all.values()];
    }
  }

  async #get(url: URL, waits = 0): Promise<unknown> {
    const { token } = this.source;
    const scheme = this.kind === "netbox" && !token.startsWith("nbt_") ? "Token" : "Bearer";
    const chunks: Uint8Array[] = [];
    let response: Response;
    try {
      response = await fetch(url, {
        headers: { accept: "application/json", authorization: `${scheme} ${token}` },
        redirect: "manual",
        client: this.client,
        signal: AbortSignal.timeout(MINUTE),
      });
      let size = 0;
      for await (const chunk of response.body ?? []) {
        if ((size += chunk.length) > IMPORT_LIMITS.bytes) {
          throw new Error(`a page is larger than ${formatBytes(IMPORT_LIMITS.bytes)}`);
        }
        chunks.push(chunk);
      }
    } catch (error) {
      const cause = describeError(error instanceof Error && error.cause || error);
      throw this.#fault(
        `cannot be read at ${url.origin}: ${oneLine(cause.replace(/^.*\): /, ""), 200)}`,
      );
    }
    const body = Buffer.concat(chunks).toString();
    if (response.status === 429 && waits < MOST_WAITS) {
      await sleep(
        Math.min(Number(response.headers.get("retry-after") ?? 10) * SECOND || 0, MINUTE),
      );
      return await this.#get(url, waits + 1);
    }
    if (!response.ok) {
      throw this.#fault(
        `answered ${response.status}: ${oneLine(new Masker([token]).mask(body), 200)}`,
      );
    }
    try {
      return JSON.parse(body);
    } catch {
      return undefined;
    }
  }

  #fault(what: string): MusterError {
    return new MusterError(BAD_GATEWAY, `nothing was imported: ${this.#name} ${what}`);
  }
}
