import type { Pages } from "../../../console/mod.ts";
import { envoyActions } from "./actions.ts";
import german from "./de.json" with { type: "json" };
import { findPage } from "./find.ts";
import { hostPages } from "./host.tsx";
import { listPage } from "./list.tsx";

export const envoysPages: Pages = {
  pages: [listPage, findPage, ...hostPages],
  actions: envoyActions,
  german,
};
