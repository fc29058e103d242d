import type { z } from "zod/v4";
import { type Address, hostOf } from "../../../lib/address.ts";
import {
  choice,
  durationOfAtLeast,
  listOf,
  nonEmptyText,
  parsed,
  section,
} from "../../../lib/scalars.ts";
import { isLoopback, network, webUrl } from "./network.ts";

const optional = <S extends z.ZodType>(
  schema: S,
  example: string,
  description: string,
): z.ZodOptional<S> => schema.optional().meta({ example, description });

const issuer = webUrl.refine(
  (url) => url.startsWith("https:") || isLoopback(hostOf(new URL(url))),
  "must use https, unless it is on loopback",
);

const callback = webUrl.refine(
  (url) => /^(\/[\w.-]+)+$/.test(new URL(url).pathname),
  "must have a path of its own, such as /auth/callback",
);

const headerName = parsed(
  "a header's name",
  (name) => /^[\w-]+$/.test(name) ? name : undefined,
);

export const authSettings = section({
  method: choice(["basic", "oidc", "proxy", "none"]).prefault("basic").describe(
    "How people sign in: `basic` (a password), `oidc`, `proxy` (a reverse proxy names them), or " +
      "`none` (everyone is an admin; only while the API listens on loopback). Tokens always work.",
  ),
  session_idle_timeout: durationOfAtLeast("1s").prefault("15m")
    .describe("How long a session lasts unused. A page's live updates are not use."),
  session_max_age: durationOfAtLeast("1s").prefault("24h")
    .describe("How long a session lasts, however much it is used."),
  oidc: section({
    issuer: optional(issuer, "https://id.example.org", "The provider's issuer URL."),
    client_id: optional(nonEmptyText, "muster", "This server's id at the provider."),
    client_secret: optional(
      nonEmptyText,
      "secret:server/oidc",
      "Its secret. A public client has none.",
    ),
    redirect_url: optional(
      callback,
      "https://muster.example.org:8443/auth/callback",
      "Where the provider sends people back. By default `/auth/callback` at this server's address.",
    ),
    scopes: listOf(nonEmptyText).prefault(["openid", "profile", "email"])
      .describe("What to ask the provider for. `openid` is always asked for."),
    ca_file: optional(
      nonEmptyText,
      "tls/provider-ca",
      "An authority to trust for the provider, beside the public ones.",
    ),
    bootstrap_admin_email: optional(
      nonEmptyText,
      "ops@example.org",
      "Whoever has this address becomes an admin, if the provider says that it is verified.",
    ),
    bootstrap_admin_subject: optional(
      nonEmptyText,
      "00u1a2b3c4",
      "Whoever has this subject becomes an admin.",
    ),
  }),
  proxy: section({
    trusted: listOf(network).prefault([])
      .describe("The networks of the reverse proxies to believe, such as `[127.0.0.1/32]`."),
    user_header: headerName.prefault("X-Forwarded-User")
      .describe("The header in which they name the user."),
    bootstrap_admin: optional(nonEmptyText, "ops", "This user is an admin when first seen."),
  }),
});

export type AuthSettings = z.output<typeof authSettings>;

/** What each method needs of the other settings. */
export function checkAuthMethod(
  { auth, server }: { auth: AuthSettings; server: { api_listen: Address } },
  context: z.RefinementCtx,
): void {
  const refuse = (message: string): void =>
    context.addIssue({ code: "custom", path: ["auth", "method"], message });
  if (auth.method === "none" && !isLoopback(server.api_listen.host)) {
    refuse("must not be none unless server.api_listen is on loopback, such as 127.0.0.1:8443");
  }
  if (auth.method === "oidc" && !(auth.oidc.issuer && auth.oidc.client_id)) {
    refuse("must not be oidc without auth.oidc.issuer and auth.oidc.client_id");
  }
  if (auth.method === "proxy" && auth.proxy.trusted.length === 0) {
    refuse("must not be proxy without the proxies' networks in auth.proxy.trusted");
  }
}
