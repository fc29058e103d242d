import { api } from "../../../../contract/api.ts";
import { hostPath, type Page, redirect, withQuery } from "../../../console/mod.ts";

/** The search box of every page. It goes straight to a host when only one can be meant. */
export const findPage: Page = {
  path: "/find",
  needs: api.searchEnvoys,
  async show({ api, query }): Promise<Response> {
    const q = query("q");
    const { envoys, total } = await api.searchEnvoys({ q });
    const meant = q && envoys.find(({ hostname }) => total === 1 || hostname === q.toLowerCase());
    return redirect(meant ? hostPath(meant.hostname) : withQuery("/envoys", { q }));
  },
};
