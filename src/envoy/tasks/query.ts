import { queryAnswerNotice, queryNotice } from "../../contract/query.ts";
import { findingAt, groupOf } from "../../policy/trait_paths.ts";
import type { Link } from "../link/link.ts";
import type { TraitKeeper } from "../traits/keeper.ts";

/** Answers each live query by collecting that trait's group again. */
export function answerQueries(link: Link, keeper: TraitKeeper): void {
  link.onNotice(queryNotice, async ({ id, path }) => {
    const before = keeper.hash;
    const { traits } = await keeper.afresh(groupOf(path));
    link.notify(queryAnswerNotice, { id, ...findingAt(traits, path) });
    if (keeper.hash !== before) link.checkInNow();
  });
}
