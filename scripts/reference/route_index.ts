import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { api } from "../../src/contract/api.ts";
import { ROOT } from "../paths.ts";

const CONTRACT = join(ROOT, "src/contract");
const PART = /^import \{ (\w+Api) \} from "\.\/(\w+\.ts)";$/gm;

const parts = await Promise.all(
  [...Deno.readTextFileSync(join(CONTRACT, "api.ts")).matchAll(PART)].map(
    async ([, part, file]) => {
      const routes = (await import(pathToFileURL(join(CONTRACT, file!)).href))[part!];
      return { part, file, names: Object.keys(routes) };
    },
  ),
);

/** The source of the index that tells which file of the contract has each route. */
export function routeIndex(): string {
  const listed = parts.flatMap(({ names }) => names);
  const missing = Object.keys(api).filter((name) => !listed.includes(name));
  if (missing.length > 0) throw new Error(`no part that api.ts imports has ${missing.join(", ")}`);
  return [
    "// Generated from api.ts by `deno task generate`.",
    'import type { Route } from "../route.ts";',
    "",
    "export const ROUTE_INDEX: { names: string[]; load(): Promise<Record<string, Route>> }[] = [",
    ...parts.map(({ part, file, names }) =>
      `  { load: async () => (await import("../${file}")).${part}, names: ${
        JSON.stringify(names)
      } },`
    ),
    "];\n",
  ].join("\n");
}
