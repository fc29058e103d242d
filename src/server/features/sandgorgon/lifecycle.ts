/** The only way in which an asset changes state. */
import { type AssetEvent, type AssetState, MOVES } from "../../../contract/sandgorgon_assets.ts";
import { type Clock, timestamp } from "../../../lib/clock.ts";
import { MusterError } from "../../../lib/errors.ts";
import { oneLine } from "../../../lib/text.ts";
import { Watchers } from "../../../lib/watchers.ts";
import type { Actor } from "../../platform/caller.ts";
import type { Tx } from "../../platform/database/database.ts";
import { withdrawToken } from "../enrollment/mod.ts";
import type { AssetRecord, Busy } from "./record.ts";
import { addEvent, saveAsset } from "./store.ts";
import { endTokens } from "./tokens.ts";

const LONGEST_MESSAGE = 2000;
const MOST_TOLD = 100;

interface Telling {
  by: Actor;
  message: string;
}

/** Throws a 409 that names the legal moves. Work that is under way ends only of itself. */
export function requireMove(asset: AssetRecord, to: AssetState): void {
  const { serial, state, work } = asset;
  const legal = MOVES[state];
  if (legal.includes(to) && !work) return;
  const refusal = legal.includes(to) ? `becomes ${to} only when that ends` : `cannot become ${to}`;
  throw new MusterError(
    "conflict",
    `${serial} is ${state}, and ${refusal}. Its legal moves are to: ${legal.join(", ")}`,
    {
      hint: work ? "Wait for it, or cancel it." : undefined,
      fields: { state, legal_moves: legal },
    },
  );
}

export class Lifecycle {
  /** Told, by an asset's id, of each of its events. */
  readonly watchers: Watchers = new Watchers();

  constructor(private readonly clock: Clock) {}

  /** Saves the asset in a new state, with an event and an audit entry. Any work of its ends. */
  move(
    tx: Tx,
    asset: AssetRecord,
    { to, by, message, changes }: Telling & { to: AssetState; changes?: Partial<AssetRecord> },
  ): AssetRecord {
    const { id, serial, state: from, work } = asset;
    requireMove({ ...asset, work: null }, to);
    const said = oneLine(message, LONGEST_MESSAGE);
    const moved: AssetRecord = {
      ...asset,
      state: to,
      state_since: timestamp(this.clock()),
      work: null,
      problem: to === "failed" ? said : "",
      certificate_id: null,
      ...changes,
    };
    endTokens(tx, id);
    if (work?.task.kind === "install") withdrawToken(tx, work.task.enrollTokenId);
    saveAsset(tx, moved);
    this.note(tx, asset, { type: "moved", by, message, from, to });
    tx.audit(by, `asset.${to}`, `${serial}: ${said}`, { asset_id: id, from, to });
    return moved;
  }

  note(
    tx: Tx,
    { id }: AssetRecord,
    { type, by, message, from = null, to = null }:
      & Telling
      & Pick<AssetEvent, "type">
      & Partial<Pick<AssetEvent, "from" | "to">>,
  ): void {
    const at = timestamp(this.clock());
    addEvent(tx, id, {
      at,
      type,
      from,
      to,
      actor: by.name,
      message: oneLine(message, LONGEST_MESSAGE),
    });
    tx.afterCommit(() => this.watchers.changed(id));
  }

  /** Saves the asset, and notes something once for its work, however often a machine repeats it. */
  noteOnce(tx: Tx, asset: Busy, event: Telling & Pick<AssetEvent, "type">): void {
    const { told } = asset.work;
    if (!told.includes(event.message) && told.length < MOST_TOLD) {
      told.push(event.message);
      this.note(tx, asset, event);
    }
    saveAsset(tx, asset);
  }
}
