/** What a booting machine fetches. */
import { api } from "../../../../contract/api.ts";
import { IMAGE_PARTS } from "../../../../contract/sandgorgon_boot.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { THIS_PLATFORM } from "../../../../lib/executable.ts";
import { type Arrival, handle, type Handler } from "../../../platform/http/handler.ts";
import { issueHostToken, withdrawToken } from "../../enrollment/mod.ts";
import type { Parts } from "../parts.ts";
import type { AssetRecord, Busy } from "../record.ts";
import { requireAsset } from "../store.ts";
import { admitsMachines, type Machine, requireMachine } from "../tokens.ts";
import { answersFor } from "./answers.ts";
import { dhcpConfig } from "./dhcp.ts";
import { bootFromDisk, bootImage } from "./ipxe.ts";
import { ENVOY_FILE, FILE_NAMES, type Links, linksFor } from "./links.ts";
import { enrolmentScript, sanitizingScript } from "./shell_scripts.ts";

const HEADERS = { "cache-control": "no-store", "x-content-type-options": "nosniff" };

export function plainText(text: string): Response {
  return new Response(text, {
    headers: { ...HEADERS, "content-type": "text/plain; charset=utf-8" },
  });
}

export function dhcpRoute({ bootUrl }: Parts): Handler {
  return handle(api.dhcpConfig, ({ query }) => plainText(dhcpConfig(query, bootUrl)));
}

export function bootRoutes(parts: Parts): Handler[] {
  const { db, images, agents, lifecycle, identity, apiUrl, bootUrl } = parts;
  const admits = admitsMachines(parts);

  const fetching = (request: Parameters<typeof requireMachine>[1], what: string): Machine => {
    const machine = requireMachine(parts, request);
    const { asset, actor: by } = machine;
    const message = `Fetched its ${what}`;
    if (asset.work.phase !== "installed" && !asset.work.told.includes(message)) {
      asset.work.phase = "booted";
      db.write((tx) => lifecycle.noteOnce(tx, asset, { type: "progress", by, message }));
    }
    return machine;
  };
  /** Whoever may only read the fleet must not learn a token, which leads to an enrolment. */
  const reading = (
    request: Arrival & { params: { id: string } },
    what: string,
  ): { asset: AssetRecord; links: Links } => {
    const { asset, token } = request.caller.role
      ? { asset: requireAsset(db, request.params.id), token: "ASSET_TOKEN" }
      : fetching(request, what);
    return { asset, links: linksFor(bootUrl, asset.id, token) };
  };
  const archOf = ({ work }: Busy): string =>
    work.image ? images.require(work.image).arch : THIS_PLATFORM.arch;

  return [
    handle(api.assetBootScript, (request) => {
      const { asset: { work }, links } = reading(request, "boot script");
      return plainText(
        work?.image && work.phase !== "installed"
          ? bootImage(images.require(work.image), work.task, links)
          : bootFromDisk("there is nothing for this machine to boot"),
      );
    }, admits),

    handle(api.assetAnswers, (request) => {
      const { asset: { serial, state, work }, links } = reading(request, "installer's answers");
      if (work?.task.kind !== "install") {
        throw new MusterError("conflict", `${serial} is ${state}, so no installer needs answers`);
      }
      return plainText(answersFor(images.require(work.image!), work.task, links.script));
    }, admits),

    handle(api.assetShellScript, async (request) => {
      const { asset, token, actor } = fetching(request, "shell script");
      const contact = { apiUrl, ca: identity.ca, assetId: asset.id, token };
      const { task, phase, expiresAt } = asset.work;
      if (task.kind !== "install") {
        const { sha256 } = await agents.describe("linux", archOf(asset));
        const url = linksFor(bootUrl, asset.id, token).file(ENVOY_FILE);
        return plainText(sanitizingScript(contact, { url, sha256 }));
      }
      if (phase === "installed") {
        throw new MusterError("conflict", `${asset.serial} has been installed`);
      }
      return db.write((tx) => {
        withdrawToken(tx, task.enrollTokenId);
        const { hostname } = task;
        const issued = issueHostToken(tx, { hostname, by: actor, now: parts.clock(), expiresAt });
        task.enrollTokenId = issued.id;
        const message = "Was given an enrolment token";
        lifecycle.noteOnce(tx, asset, { type: "progress", by: actor, message });
        return plainText(enrolmentScript(contact, task, issued.token));
      });
    }, admits),

    handle(api.assetBootFile, async (request) => {
      const { name } = request.params;
      const { asset } = requireMachine(parts, request);
      if (name === ENVOY_FILE) {
        return await agents.download({ os: "linux", arch: archOf(asset) }, request.request);
      }
      const part = IMAGE_PARTS.find((own) => FILE_NAMES[own] === name);
      const file = part && asset.work.image && images.require(asset.work.image)[part];
      if (!file) throw new MusterError("notFound", "its image has no such file");
      const path = await images.pathOf(file).catch((error) => {
        const now = requireMachine(parts, request).asset;
        if (error instanceof MusterError) {
          db.write((tx) => parts.conductor.fail(tx, now, error.message));
        }
        throw error;
      });
      fetching(request, name);
      return new Response(
        request.request.method === "HEAD" ? null : (await Deno.open(path)).readable,
        {
          headers: {
            ...HEADERS,
            "content-type": "application/octet-stream",
            "content-length": `${file.size}`,
          },
        },
      );
    }, admits),
  ];
}
