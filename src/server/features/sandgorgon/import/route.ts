import { Buffer } from "node:buffer";
import { api } from "../../../../contract/api.ts";
import type { ImportOutcome } from "../../../../contract/sandgorgon.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { count } from "../../../../lib/text.ts";
import type { Actor } from "../../../platform/caller.ts";
import { type Context, handle, type Handler } from "../../../platform/http/handler.ts";
import type { Parts } from "../parts.ts";
import { decide, finishImport, writeDown } from "./journal.ts";
import { planImport, type Step } from "./plan.ts";
import { readRemote } from "./remote.ts";
import type { Sheet } from "./sheet.ts";

const SOURCES = { csv: "a CSV file", netbox: "NetBox", snipeit: "Snipe-IT" };
const MOST_SHOWN = 1000;

export function importRoute(parts: Parts): Handler {
  return handle(api.importAssets, async (request) => {
    const { query: { source, dry_run }, caller } = request;
    const sheet = await read(parts, request);
    return await parts.editor.alone(async (): Promise<ImportOutcome> => {
      const { steps, unchanged } = await planImport(parts, sheet);
      const created = steps.filter(({ action }) => action === "create").length;
      const counts = {
        created,
        updated: steps.length - created,
        unchanged,
        skipped: sheet.skipped,
      };
      if (!dry_run && steps.length > 0) {
        await carryOut(parts, steps, { by: caller, from: SOURCES[source], counts });
      }
      return {
        dry_run,
        ...counts,
        ignored_columns: sheet.ignoredColumns,
        changes: steps.slice(0, MOST_SHOWN).map(({ row, serial, action, fields }) => ({
          row,
          serial,
          action,
          fields,
        })),
      };
    });
  });
}

async function read(
  { root, settings }: Parts,
  { query: { source: kind, filter }, request, upload }: Context<typeof api.importAssets>,
): Promise<Sheet> {
  if (kind !== "csv") {
    const source = settings.sandgorgon[kind];
    if (source) return await readRemote(kind, { root, source, filter });
    throw new MusterError("conflict", `this server knows no ${SOURCES[kind]}`, {
      hint: `Set sandgorgon.${kind}.url and sandgorgon.${kind}.token in server.yaml.`,
    });
  }
  if (filter) throw new MusterError("invalid", '"filter" is for NetBox and Snipe-IT');
  if (/json|multipart/i.test(request.headers.get("content-type") ?? "")) {
    throw new MusterError("invalid", "the body must be the CSV file itself, as text/csv", {
      hint: 'For NetBox or Snipe-IT, give "source" in the query, and no body.',
    });
  }
  const bytes = Buffer.concat(await Array.fromAsync(upload));
  return await (await import("./csv.ts")).readCsv(bytes);
}

async function carryOut(
  parts: Parts,
  steps: Step[],
  { by, from, counts }: { by: Actor; from: string; counts: { created: number; updated: number } },
): Promise<void> {
  try {
    await writeDown(parts, steps);
    parts.db.write((tx) => {
      decide(tx, by, from);
      const summary = `${
        count(counts.created, "new asset")
      } and ${counts.updated} changed, from ${from}`;
      const serials = steps.slice(0, MOST_SHOWN).map(({ serial }) => serial);
      tx.audit(by, "asset.import", summary, { ...counts, serials });
    });
  } finally {
    await finishImport(parts);
  }
}
