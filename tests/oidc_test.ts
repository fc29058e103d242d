import { createServer } from "node:https";
import Provider from "oidc-provider";
import { browse, follow, sees } from "./support/browser.ts";
import { assert, freePort, lacks, signedIn, startFleet } from "./support/mod.ts";
import { fetchPage } from "./support/pages.ts";
import { session, visitor } from "./support/sign_in.ts";

const CLIENT_SECRET = "s3:cr et";

const ACCOUNTS = {
  claimant: { email: "kim@example.org", email_verified: false, preferred_username: "ann" },
  lookalike: { email: "\u212Aim@example.org", email_verified: true },
  deputy: { preferred_username: "deputy" },
  owner: { email: "KIM@example.org", email_verified: true, name: "Operations" },
};

/** A real provider that insists on PKCE. Its sign-in page is a link for each account. */
function startProvider(server, port) {
  const provider = new Provider(`https://127.0.0.1:${port}`, {
    clients: [{
      client_id: "muster",
      client_secret: CLIENT_SECRET,
      redirect_uris: [`${server.url}/auth/callback`],
    }],
    pkce: { required: () => true },
    claims: { email: ["email", "email_verified"], profile: ["name", "preferred_username"] },
    features: { devInteractions: { enabled: false } },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...ACCOUNTS[sub] }) }),
  });
  const answer = provider.callback();
  const listener = createServer(
    { cert: server.read("tls/cert"), key: server.read("tls/key") },
    async (request, response) => {
      if (!request.url.startsWith("/interaction/")) return answer(request, response);
      const accountId = request.url.split("?")[1];
      if (!accountId) {
        const links = [...Object.keys(ACCOUNTS), "nobody"].map((name) =>
          `<a href="?${name}">${name}</a>`
        );
        return response.setHeader("content-type", "text/html").end(links.join(" "));
      }
      const grant = new provider.Grant({ accountId, clientId: "muster" });
      grant.addOIDCScope("openid email profile");
      const result = ACCOUNTS[accountId]
        ? { login: { accountId }, consent: { grantId: await grant.save() } }
        : { error: "access_denied", error_description: "not on the list" };
      await provider.interactionFinished(request, response, result);
    },
  ).listen(port, "127.0.0.1");
  return {
    [Symbol.dispose]() {
      listener.close();
      listener.closeAllConnections();
    },
  };
}

Deno.test({
  name: "OIDC signs people in as viewers, and the bootstrap admin only by a verified address",
  ignore: lacks("chromium"),
}, async () => {
  const port = freePort();
  const oidc = {
    issuer: `https://127.0.0.1:${port}`,
    client_id: "muster",
    client_secret: "secret:server/oidc",
    ca_file: "tls/ca",
    bootstrap_admin_email: "kim@example.org",
    bootstrap_admin_subject: "deputy",
  };
  await using fleet = await startFleet();
  const { server } = fleet;
  // The provider takes only the secret's value, so every sign-in below shows that it was read.
  await fleet.api.setSecret({ path: "server/oidc", value: CLIENT_SECRET });
  server.configure({ auth: { method: "oidc", oidc } });
  await server.killAndRestart();
  await signedIn(server, "ann", "admin");
  await assert.rejects(session(server, "ann"), /passwords are off/);
  await using browser = await browse(server.url);

  const early = await browser.open();
  await early.goto("/auth/start");
  await sees(early, "Cannot use the provider at");
  using _provider = startProvider(server, port);

  const signIn = async (account) => {
    const page = await browser.open();
    await page.goto("/account");
    await follow(page, "Continue with single sign-on");
    await follow(page, account);
    return page;
  };
  await sees(await signIn("nobody"), "not on the list");
  for (const account of ["claimant", "lookalike", "owner", "deputy"]) {
    await (await signIn(account)).waitForURL("/account");
  }
  const admin = await signIn("owner");
  await follow(admin, "Users");
  await sees(admin, "Emergency access");
  assert.equal(await admin.getByRole("button", { name: "New user" }).count(), 0);
  const { users } = await fleet.api.listUsers();
  assert.deepEqual(
    users.map((user) => [user.username.replace(/-\w{8}$/, "-HASH"), user.role, user.email]),
    [
      ["ann", "admin", ""],
      ["ann-HASH", "viewer", ""],
      ["deputy", "admin", ""],
      ["KIM@example.org", "admin", "KIM@example.org"],
      ["lookalike", "viewer", ACCOUNTS.lookalike.email],
    ],
  );

  // An answer is no good in a browser that did not ask for it, or that asked for another.
  await early.goto("/auth/callback?code=x&state=y");
  await sees(early, "began in another browser");
  await early.goto("/auth/start");
  await early.goto(`/auth/callback?code=x&state=y&iss=${oidc.issuer}`);
  await sees(early, /did not sign you in.*state/);

  const own = { redirect_url: "https://muster.example.org/auth/callback", scopes: ["groups"] };
  server.configure({ auth: { method: "oidc", oidc: { ...oidc, ...own } } });
  await server.killAndRestart();
  const { headers } = await fetchPage(server, visitor(server), "/auth/start");
  const asked = new URL(headers.location).searchParams;
  assert.deepEqual([asked.get("redirect_uri"), asked.get("scope")], [
    own.redirect_url,
    "openid groups",
  ]);
});
