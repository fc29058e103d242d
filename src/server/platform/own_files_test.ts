import assert from "node:assert/strict";
import { Scratch } from "../../../scripts/fleet/mod.ts";
import { valueAt } from "../../lib/values.ts";
import { Holdings } from "./holdings.ts";
import { keysOf } from "./kept.ts";
import { ownFiles } from "./own_files.ts";
import { parseSettings } from "./settings/load.ts";
import { describeSettings } from "./settings/reference.ts";

Deno.test("every file that a setting names is where a restored server will look", async () => {
  using scratch = new Scratch();
  scratch.write({ "ca.pem": "ca", "docs/logo.svg": "logo", "docs/a.md": "a" }, "outside");
  const [root, ca_file] = [scratch.write({}, "server"), scratch.path("outside/ca.pem")];
  const source = { url: "https://assets.example.org", token: "t", ca_file };
  const given = {
    database: { dsn: "muster.db" },
    server: { tls: { ca_file } },
    auth: { oidc: { ca_file } },
    secrets: { backend: "vault", url: source.url, token_file: "token", ca_file },
    smtp: { ca_file },
    ai: { ca_file },
    sandgorgon: { netbox: source, snipeit: source },
    integrations: { "hook.eu": { type: "webhook", url: source.url, ca_file } },
    branding: { logo_path: scratch.path("outside/docs/logo.svg") },
    paths: { docs: scratch.path("outside/docs") },
  };
  const settings = parseSettings("server.yaml", new TextEncoder().encode(JSON.stringify(given)));
  const setup = { root, settings, settingsPath: scratch.path("server/server.yaml") };
  const holdings = new Holdings(root, "muster.db", () => ownFiles(setup));
  const sources = new Map((await holdings.list()).map(({ place, path }) => [place, path]));
  const { moved } = holdings.layout;

  const authorities = describeSettings().map(({ path }) => path.join("."))
    .filter((name) => name.endsWith(".ca_file"));
  for (const name of [...authorities, "integrations.hook.eu.ca_file", "branding.logo_path"]) {
    assert.ok(sources.has(moved[name]), name);
    assert.equal(sources.get(moved[name]), valueAt(given, keysOf(name)), name);
  }
  assert.ok(sources.has(`${moved["paths.docs"]}/a.md`));
});
