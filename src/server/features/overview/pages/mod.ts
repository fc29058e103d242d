import type { Pages } from "../../../console/mod.ts";
import { fleetAttention } from "./attention.ts";
import german from "./de.json" with { type: "json" };
import script from "./heat_map.js" with { type: "text" };
import styles from "./overview.css" with { type: "text" };
import { overviewPage } from "./overview.tsx";

export const overviewPages: Pages = {
  pages: [overviewPage],
  attention: [fleetAttention],
  german,
  styles,
  script,
};
