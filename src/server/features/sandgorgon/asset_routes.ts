/** Reading and editing assets, and their power. */
import { api } from "../../../contract/api.ts";
import type { ResponseOf } from "../../../contract/route.ts";
import type { AssetEvent } from "../../../contract/sandgorgon_assets.ts";
import { MusterError } from "../../../lib/errors.ts";
import { handle, type Handler } from "../../platform/http/handler.ts";
import { eventStream } from "../../platform/http/streams.ts";
import type { Bmc } from "./bmc/bmc.ts";
import { bmcOf, requireSameMachine } from "./bmc/mod.ts";
import type { Parts } from "./parts.ts";
import { dropOwnPassword } from "./passwords.ts";
import { type AssetRecord, viewOf } from "./record.ts";
import * as store from "./store.ts";

const POWER_WORDS = {
  on: "Switched on",
  off: "Switched off",
  shutdown: "Asked to shut down",
  cycle: "Restarted",
};

export function assetRoutes(parts: Parts): Handler[] {
  const { db, editor, lifecycle, secretBackend } = parts;
  const list = (search: store.Search): ResponseOf<typeof api.listAssets> => {
    const { assets, total } = store.searchAssets(db, search);
    return { assets: assets.map(viewOf), total, counts: store.countByState(db) };
  };
  const ownBmc = async (asset: AssetRecord): Promise<Bmc> => {
    const bmc = await bmcOf(parts, asset);
    requireSameMachine(asset, await bmc.survey({ brief: true }));
    return bmc;
  };

  return [
    handle(api.listAssets, ({ query }) => list(query)),
    handle(api.searchAssets, ({ query }) => list(query)),
    handle(api.getAsset, ({ params }) => viewOf(store.requireAsset(db, params.id))),

    handle(api.updateAsset, ({ params, body, caller }) =>
      editor.edit({
        find: () => store.requireAsset(db, params.id),
        fields: body,
        by: caller,
        finish: (_, asset) => viewOf(asset),
      })),

    handle(api.deleteAsset, ({ params, caller }) =>
      editor.alone(async () => {
        const asset = store.requireAsset(db, params.id);
        const { id, serial, state, work } = asset;
        if (work || state === "deployed") {
          throw new MusterError("conflict", `${serial} is ${state}, so it cannot be forgotten`);
        }
        db.write((tx) => {
          store.deleteAsset(tx, id);
          tx.audit(caller, "asset.deleted", `${serial}, which was ${state}`, { asset_id: id });
        });
        await dropOwnPassword(secretBackend, asset);
        return viewOf(asset);
      })),

    handle(api.assetEvents, ({ params, query, request }) => {
      const { id } = store.requireAsset(db, params.assetID);
      const streams = request.headers.get("accept")?.includes("text/event-stream");
      if (!streams) return { events: store.eventsOf(db, id, query.after) };
      return eventStream(async function* (left): AsyncGenerator<AssetEvent[]> {
        let { after } = query;
        for await (const _ of lifecycle.watchers.follow(id, left)) {
          const events = store.eventsOf(db, id, after);
          after = events.at(-1)?.id ?? after;
          yield events;
        }
      });
    }),

    handle(api.assetPower, async ({ params }) => (
      { power: await (await ownBmc(store.requireAsset(db, params.id))).power() }
    )),

    handle(api.setAssetPower, async ({ params, body: { action }, caller }) => {
      const asset = store.requireAsset(db, params.id);
      const { id, serial, state, work } = asset;
      if (state === "decommissioning" && work?.phase === "booted" && action !== "on") {
        throw new MusterError("conflict", `${serial} is being wiped`, {
          hint: "A disk that loses power while it erases itself may stay locked. Cancel first.",
        });
      }
      await (await ownBmc(asset)).setPower(action);
      db.write((tx) => {
        const message = POWER_WORDS[action];
        if (store.assetWithId(tx, id)) {
          lifecycle.note(tx, asset, { type: "power", by: caller, message });
        }
        tx.audit(caller, "asset.power", `${serial}: ${message}`, { asset_id: id, action });
      });
      return { id, action };
    }),
  ];
}
