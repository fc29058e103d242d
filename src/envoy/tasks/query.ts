import { queryAnswerNotice, queryNotice } from "../../contract/query.ts";
import type { Masker } from "../../lib/masker.ts";
import { findingAt, groupOf } from "../../policy/trait_paths.ts";
import type { Link } from "../link/link.ts";
import type { TraitKeeper } from "../traits/keeper.ts";

/** Answers each live query by collecting that trait's group again. */
export function answerQueries(link: Link, keeper: TraitKeeper, masker: () => Masker): void {
  link.onNotice(queryNotice, async ({ id, path }) => {
    const before = keeper.hash;
    const { traits } = await keeper.afresh(groupOf(path));
    link.notify(queryAnswerNotice, { id, ...masker().maskAll(findingAt(traits, path)) });
    if (keeper.hash !== before) link.checkInNow();
  });
}
