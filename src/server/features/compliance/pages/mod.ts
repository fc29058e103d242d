import type { Pages } from "../../../console/mod.ts";
import { controlPage } from "./control.tsx";
import german from "./de.json" with { type: "json" };
import { frameworkPage, frameworksPage } from "./frameworks.tsx";

export const compliancePages: Pages = {
  german,
  pages: [frameworksPage, frameworkPage, controlPage],
};
