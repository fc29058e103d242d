/** The scripts of the pages that show a session. No other page fetches them. */
import { api } from "../../../../contract/api.ts";
import { sha256 } from "../../../../lib/digest.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { type Page, t } from "../../../console/mod.ts";
import { browserLibrary } from "../../../platform/browser_library.ts";
import { compressed } from "../../../platform/http/compress.ts";
import guacamole from "./browser/guacamole.js" with { type: "text" };
import player from "./browser/player.js" with { type: "text" };
import relay from "./browser/relay.js" with { type: "text" };
import terminal from "./browser/terminal.js" with { type: "text" };
import vnc from "./browser/vnc.js" with { type: "text" };
import xterm from "./browser/xterm.js" with { type: "text" };

const OWN = new Map(Object.entries({ guacamole, player, relay, terminal, vnc, xterm }));

export function modulePath(name: "terminal" | "vnc" | "guacamole" | "player"): string {
  return `/scrier/modules/${name}.js`;
}

export const modulesPage: Page = {
  path: "/scrier/modules/:name",
  needs: api.remoteSessionStatus,
  async show({ param, request }): Promise<Response> {
    const library = /^(terminal|vnc|guacamole)\.lib\.js$/.exec(param("name"))?.[1];
    const text = library
      ? await browserLibrary(library)
      : OWN.get(param("name").replace(/\.js$/, ""));
    if (!text) throw new MusterError("notFound", t("There is no page at this address."));
    const headers = {
      "content-type": "text/javascript; charset=utf-8",
      "x-content-type-options": "nosniff",
      "cache-control": "private, no-cache",
      etag: `W/"${sha256(text).slice(0, 16)}"`,
    };
    return request.headers.get("if-none-match") === headers.etag
      ? new Response(null, { status: 304, headers })
      : compressed(request, text, { headers });
  },
};
