import { api } from "../../../contract/api.ts";
import { MusterError } from "../../../lib/errors.ts";
import { outlineOf } from "../../../policy/explain/outline.ts";
import { searchTree } from "../../../policy/explain/search.ts";
import { traceCrate, traceHost } from "../../../policy/explain/trace.ts";
import { handle, type Handler } from "../../platform/http/handler.ts";
import type { Registry } from "../envoys/mod.ts";
import type { Distribution } from "./distribution.ts";
import type { ServedTree } from "./served_tree.ts";

interface Deps {
  envoys: Registry;
  distribution: Distribution;
}

/** The routes that explain the tree being served. */
export function traceRoutes({ envoys, distribution }: Deps): Handler[] {
  const served = (): ServedTree => {
    if (distribution.latest) return distribution.latest.served;
    throw new MusterError("unavailable", "no tree has loaded", {
      hint: '"muster config status" says why.',
    });
  };
  const holdersOf = (crate: Parameters<typeof traceCrate>[1]): ReturnType<typeof traceCrate> => {
    const { tree, blockOf } = served();
    const fleet = envoys.active().values()
      .map(({ id, hostname }) => ({ id, hostname, block: blockOf(hostname) }));
    return traceCrate(tree, crate, fleet);
  };

  return [
    handle(api.traceConfig, async ({ query }) => {
      const { configcrate, usercrate, include_tree } = query;
      if (usercrate && (query.hostname || configcrate)) {
        throw new MusterError("invalid", '"usercrate" cannot go with "hostname" or "configcrate"');
      }
      if (query.hostname) {
        const hostname = query.hostname.toLowerCase().replace(/\.$/, "");
        const { tree, blockOf } = served();
        const block = blockOf(hostname);
        if (!block) return { matched: false as const };
        return traceHost(tree, block, { hostname, configcrate: configcrate || undefined });
      }
      const value = configcrate || usercrate;
      if (!value) {
        throw new MusterError("invalid", 'give one of "hostname", "configcrate" and "usercrate"');
      }
      const subject = configcrate ? "configcrate" as const : "usercrate" as const;
      const found = await holdersOf({ subject, value });
      return {
        subject,
        value,
        include_tree,
        envoys: found.envoys,
        ...include_tree && { tree_refs: found.tree_refs },
      };
    }),
    handle(api.configTree, () => outlineOf(served().tree)),
    handle(api.searchConfig, async ({ query }) => {
      if (!query.match && !query.configcrate && !query.var) {
        throw new MusterError("invalid", 'give at least one of "match", "configcrate" and "var"');
      }
      return { entries: await searchTree(served().tree, query) };
    }),
    handle(api.previewConfigcrate, async ({ query: { configcrate } }) => {
      const affected = (await holdersOf({ subject: "configcrate", value: configcrate })).envoys
        .map(({ hostname, envoy_id }) => ({ hostname, envoy_id }));
      return { configcrate, affected, count: affected.length };
    }),
  ];
}
