import type { Pages } from "../../../console/mod.ts";
import styles from "./config.css" with { type: "text" };
import german from "./de.json" with { type: "json" };
import { configActions } from "./frame.tsx";
import { configCard, configTab } from "./host.tsx";
import { orphansPage } from "./orphans.tsx";
import { configActivity, configAttention } from "./overview.ts";
import { publishesPage, publishPage } from "./publishes.tsx";
import { rollbackAction } from "./rollback.tsx";
import { promoteAction } from "./rollout.tsx";
import { searchPage } from "./search.tsx";
import { tracePage } from "./trace.tsx";
import { treePage } from "./tree.tsx";

export const configPages: Pages = {
  pages: [treePage, searchPage, tracePage, publishesPage, publishPage, orphansPage],
  actions: [...configActions, rollbackAction, promoteAction],
  hostCards: [configCard],
  hostTabs: [configTab],
  attention: [configAttention],
  activity: [configActivity],
  german,
  styles,
};
