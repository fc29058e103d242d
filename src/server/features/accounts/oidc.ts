/** Signing in at an OpenID Connect provider: the authorization code flow, with PKCE. */
import { resolve } from "node:path";
import * as client from "openid-client";
import { z } from "zod/v4";
import { describeError, MusterError } from "../../../lib/errors.ts";
import { readAuthority } from "../../platform/authority_file.ts";
import type { AuthSettings } from "../../platform/settings/auth.ts";

/** What the browser keeps between leaving for the provider and coming back. */
export const oidcAttempt = z.object({ state: z.string(), nonce: z.string(), verifier: z.string() });
type Attempt = z.output<typeof oidcAttempt>;

const claim = z.string().catch("");
const claimsSchema = z.object({
  iss: z.string(),
  sub: z.string(),
  preferred_username: claim,
  name: claim,
  email: claim,
  // Some providers send it as text.
  email_verified: z.unknown().optional().transform((said) => said === true || said === "true"),
});
export type Claims = z.output<typeof claimsSchema>;

export class OidcProvider {
  readonly redirectUrl: URL;
  readonly #http: Deno.HttpClient | undefined;
  #configuration: client.Configuration | undefined;

  constructor(
    private readonly settings: AuthSettings["oidc"],
    { root, apiUrl }: { root: string; apiUrl: string },
  ) {
    this.redirectUrl = new URL(settings.redirect_url ?? `${apiUrl}/auth/callback`);
    if (!settings.ca_file) return;
    const ca = readAuthority(resolve(root, settings.ca_file), "auth.oidc.ca_file");
    this.#http = Deno.createHttpClient({ caCerts: [ca] });
  }

  /** Where to send the browser. */
  async begin(): Promise<{ url: URL; attempt: Attempt }> {
    const [state, nonce] = [client.randomState(), client.randomNonce()];
    const verifier = client.randomPKCECodeVerifier();
    const url = client.buildAuthorizationUrl(await this.#discover(), {
      redirect_uri: this.redirectUrl.href,
      scope: [...new Set(["openid", ...this.settings.scopes])].join(" "),
      state,
      nonce,
      code_challenge: await client.calculatePKCECodeChallenge(verifier),
      code_challenge_method: "S256",
    });
    return { url, attempt: { state, nonce, verifier } };
  }

  /** Who the provider says has signed in. `search` is the query that the browser came back with. */
  async finish(search: string, { state, nonce, verifier }: Attempt): Promise<Claims> {
    const configuration = await this.#discover();
    try {
      const tokens = await client.authorizationCodeGrant(
        configuration,
        new URL(search, this.redirectUrl),
        { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier },
      );
      const signed = tokens.claims()!;
      if (signed.email || !configuration.serverMetadata().userinfo_endpoint) {
        return claimsSchema.parse(signed);
      }
      // Not merged, so that an address and the word that it is verified come from one place.
      const more = await client.fetchUserInfo(configuration, tokens.access_token, signed.sub);
      const { iss, name, preferred_username } = signed;
      return claimsSchema.parse({ name, preferred_username, ...more, iss });
    } catch (cause) {
      throw new MusterError("unauthenticated", `the provider did not sign you in: ${why(cause)}`);
    }
  }

  /** Asked when first needed, so that the server starts while the provider is away. */
  async #discover(): Promise<client.Configuration> {
    if (this.#configuration) return this.#configuration;
    const { issuer, client_id, client_secret } = this.settings;
    // The standard's default is HTTP Basic, so a provider that lists no methods takes that.
    const authenticate: client.ClientAuth = (server, ...rest) => {
      const basic = server.token_endpoint_auth_methods_supported?.includes("client_secret_basic");
      const method = basic === false ? client.ClientSecretPost : client.ClientSecretBasic;
      return (client_secret ? method(client_secret) : client.None())(server, ...rest);
    };
    try {
      this.#configuration = await client.discovery(new URL(issuer!), client_id!, {}, authenticate, {
        timeout: 15,
        execute: issuer!.startsWith("http:") ? [client.allowInsecureRequests] : [],
        [client.customFetch]: (url, options) =>
          fetch(url, { ...options as RequestInit, client: this.#http }),
      });
      return this.#configuration;
    } catch (cause) {
      throw new MusterError("unavailable", `cannot use the provider at ${issuer}: ${why(cause)}`);
    }
  }
}

function why(error: unknown): string {
  const said = z.object({ error: z.string(), error_description: z.string().optional() })
    .safeParse(error).data;
  if (said) return said.error_description ?? said.error;
  return describeError(
    error instanceof Error && error.cause instanceof Error ? error.cause : error,
  );
}
