import { Buffer } from "node:buffer";
import { createClient } from "../../src/client/client.ts";
import { sha256 } from "../../src/lib/digest.ts";
import { assert, freePort, until } from "./mod.ts";

export function metalOn(more = {}) {
  return { sandgorgon: { enabled: true, boot_listen: `127.0.0.1:${freePort()}`, ...more } };
}

export function importCsv(api, text, query = {}) {
  return api.importAssets({ upload: ReadableStream.from([Buffer.from(text)]), ...query });
}

/** Puts files in the server's folder of images, and registers them. */
export function addImage({ api, scratch }, name, kind, { files = {}, ...more } = {}) {
  const all = { kernel: `${name} kernel`, initrd: `${name} initrd`, ...files };
  scratch.write(all, `server/images/${name}`);
  const parts = Object.entries(all).map((
    [part, bytes],
  ) => [part, { path: `${name}/${part}`, sha256: sha256(bytes) }]);
  return api.registerImage({ name, kind, ...Object.fromEntries(parts), ...more });
}

/** Waits until the server has done its part, and gives the asset, which must be in this state. */
export async function settled(api, id, state) {
  const asset = await until(`${id} is prepared`, async () => {
    const now = await api.getAsset({ id });
    return now.work?.phase !== "preparing" && now;
  });
  assert.equal(asset.state, state, asset.problem);
  return asset;
}

export function tokenOf(text) {
  return /mast_\w+/.exec(text)[0];
}

/** The client of a machine that has been given an address with a token in it. */
export function asMachine(server, url) {
  return createClient({ ...server.connection, token: tokenOf(url) });
}

/** What a machine reports of a disk that it has overwritten. */
export function wiped(serial, more = {}) {
  const at = "2030-01-31T18:00:00.000Z";
  return {
    ...{ serial, model: "ST4000NM", size: 4096, media: "magnetic", note: "" },
    ...{
      result: "sanitized",
      method: "overwrite",
      verification: { kind: "full", bytes_read: 4096 },
    },
    ...{ started_at: at, finished_at: at, ...more },
  };
}

/** An image, a certificate and a failed asset, with this text wherever text can go. */
export async function fillMetal(fleet, text) {
  const { api, server } = fleet;
  await addImage(fleet, "debian", "preseed", { answers: text });
  for (const [serial, result] of [[text, "sanitized"], ["B", "failed"]]) {
    const { id } = await api.commissionAsset({ serial, model: text, location: text, tags: ["a"] });
    await settled(api, id, "available");
    const order = { id, confirm_serial: serial, disks: [text], destination: text };
    const { script_url } = await api.decommissionAsset(order);
    const disks = [wiped(text, { result, note: text, model: text })];
    await asMachine(server, script_url).reportAssetDisks({ id, tool: text, disks });
  }
}
