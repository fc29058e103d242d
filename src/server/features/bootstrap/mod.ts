import { X509Certificate } from "node:crypto";
import { api } from "../../../contract/api.ts";
import { hostOf } from "../../../lib/address.ts";
import { shellWord } from "../../../lib/shell_word.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import { covers, type Identity } from "../../platform/pki/identity.ts";
import type { Agents } from "./agents.ts";
import script from "./bootstrap.sh" with { type: "text" };

export { Agents } from "./agents.ts";

interface Deps {
  identity: Identity;
  apiUrl: string;
  agents: Agents;
}

/** What a new host downloads: the install script, the envoy and the CA. */
export function createBootstrap({ identity, apiUrl, agents }: Deps): Feature {
  const certificate = new X509Certificate(identity.cert);

  /** The address that the host has just reached us on is the one most likely to work again. */
  const urlFor = (request: Request): string => {
    const url = URL.parse(request.url);
    const ours = url && /^[\w.:-]+$/.test(hostOf(url)) && covers(certificate, hostOf(url));
    return ours ? url.origin : apiUrl;
  };

  return {
    routes: [
      handle(api.bootstrapScript, async ({ request }) => {
        const digests = [...await agents.digests()].map((pair) => pair.join("=")).join(" ");
        const values = { SERVER: urlFor(request), CA: identity.ca, DIGESTS: digests };
        let text = script;
        for (const [name, value] of Object.entries(values)) {
          text = text.replace(`\n${name}=''\n`, () => `\n${name}=${shellWord(value)}\n`);
        }
        return new Response(text, { headers: headersOf(api.bootstrapScript.response) });
      }),

      handle(
        api.bootstrapCa,
        () => new Response(identity.ca, { headers: headersOf(api.bootstrapCa.response) }),
      ),

      handle(api.bootstrapAgent, ({ params, request }) => agents.download(params, request)),
    ],
  };
}

function headersOf({ contentType }: { contentType: string }): Record<string, string> {
  return { "content-type": contentType, "cache-control": "no-store" };
}
