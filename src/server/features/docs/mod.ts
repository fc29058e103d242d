import { resolve } from "node:path";
import type { Feature } from "../../platform/feature.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import { Library } from "./library.ts";
import { docsPages } from "./pages/mod.tsx";

/** The operators' own Markdown pages, in the console. */
export function createDocs(
  { root, settings }: { root: string; settings: Pick<Settings, "paths"> },
): Feature {
  return { pages: docsPages(new Library(resolve(root, settings.paths.docs))) };
}
