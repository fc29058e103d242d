/**
 * Every route and every form, with input that is nearly right and then spoiled. It runs in the
 * scratch system, where no address leads anywhere, and with no envoy running to obey it.
 */
import { text as textOf } from "node:stream/consumers";
import { requireScratchSystem } from "../../scripts/fleet/scratch_system.ts";
import { api } from "../../src/contract/api.ts";
import { openApiDocument } from "../../src/contract/openapi.ts";
import { sha256 } from "../../src/lib/digest.ts";
import { generateSigningKey } from "../../src/lib/signing.ts";
import { importKeyPair } from "../../src/lib/web_keys.ts";
import { Pkcs10CertificateRequestGenerator } from "../../src/lib/x509.ts";
import { packTree } from "../../src/policy/tree/archive.ts";
import { readTreeFolder } from "../../src/policy/tree/folder.ts";
import { assertDocumented } from "../support/checked_client.ts";
import { form } from "../support/documents.ts";
import { hostileFleet } from "../support/hostile_fleet.ts";
import { assert, signedIn } from "../support/mod.ts";
import { Dice, ODD_TEXTS } from "../support/odd_values.ts";
import { crawl } from "../support/pages.ts";
import { settled, tokenOf, wiped } from "../support/sandgorgon.ts";
import { session } from "../support/sign_in.ts";

requireScratchSystem();
// Deep enough that a path which climbs out of the server's folder stays in the scratch system.
Deno.mkdirSync("/var/tmp/a/b", { recursive: true });
Deno.env.set("TMPDIR", "/var/tmp/a/b");

const ROUNDS = Number(Deno.env.get("MUSTER_ODD_ROUNDS") ?? 12);
const dice = new Dice(Number(Deno.env.get("MUSTER_ODD_SEED") ?? 1));
const PLAUSIBLE = ["web-1", "web-1", "a", "1h", "a/b", "os.name", "2030-01-01T00:00:00Z", "true"];

/** These take away what other routes need. */
const LAST = ["revokeEnvoy", "deleteUser", "purgeDocument", "removeBolt"];

const each = (names, parts) => Object.fromEntries(names.split(" ").map((name) => [name, parts]));
let made = 0;
const unused = () => `odd-${++made}`;

function once(make) {
  let value;
  return (fleet) => value ??= make(fleet);
}

const DOCUMENT = Object.entries({
  'name="links"': '[{"framework":"soc2","control_id":"CC6.1"}]',
  'name="file"; filename="a.md"': "# A",
}).map(([head, value]) => `--B\r\ncontent-disposition: form-data; ${head}\r\n\r\n${value}\r\n`);
const MULTIPART = {
  upload: `${DOCUMENT.join("")}--B--\r\n`,
  contentType: "multipart/form-data; boundary=B",
};

async function newDocument({ api }) {
  const { id } = await api.uploadDocument({
    upload: form("a.md", "# A", { links: ["soc2:CC6.1"] }),
  });
  return { id, framework: "soc2", control_id: "CC6.1", controlID: "CC6.1" };
}

async function newAsset({ api }) {
  const serial = unused();
  const { id } = await api.commissionAsset({
    serial,
    macs: [(2 ** 41 + made).toString(16).padStart(12, "0")],
  });
  await settled(api, id, "available");
  return { id, assetID: id, confirm_serial: serial };
}

async function assetToWipe(fleet) {
  const { id, confirm_serial } = await newAsset(fleet);
  const { script_url } = await fleet.api.decommissionAsset({ id, confirm_serial, disks: ["D"] });
  return { id, bearer: tokenOf(script_url) };
}

async function assetToInstall(fleet) {
  const { id } = await newAsset(fleet);
  await fleet.api.provisionAsset({ id, image: "debian", hostname: unused() });
  return { id };
}

const imagePart = (part) => ({ path: `debian/${part}`, sha256: sha256(`debian ${part}`) });
const liveTree = once(async ({ server }) => ({
  upload: await textOf(packTree(readTreeFolder(server.path("live")))),
}));
const someUser = once(async ({ server }) => ({
  bearer: (await signedIn(server, "odd", "viewer")).token,
  current_password: "correct horse",
  new_password: "correct horse",
}));
const applicant = once(async ({ api }) => ({
  bearer: (await api.createEnrollToken({ pattern: "web-*", uses: ROUNDS })).token,
  csr: (await Pkcs10CertificateRequestGenerator.create({
    keys: await importKeyPair(generateSigningKey(), "Ed25519"),
    signingAlgorithm: { name: "Ed25519" },
  })).toString("pem"),
}));

/**
 * Parts of requests that chance would seldom get right. A list offers several, and a function is
 * asked before each request. `upload`, `contentType` and `bearer` replace the request's own.
 */
const SOUND = {
  dispatchTask: [
    { command: "true", target: "web-*", batchSize: "50%", maxFailures: "1", healthCheck: "true" },
    { taskName: "say", params: { text: "a" } },
  ],
  runWorkflow: { name: "both" },
  setMaintenance: { id: "web-1", until: "2030-01-01T00:00:00Z" },
  queryDatabase: { sql: "select 1 as a" },
  matchTarget: { target: "web-*" },
  ...each("getSecret deleteSecret", async ({ api }) => {
    await api.setSecret({ path: "odd", value: "a" });
    return { path: "odd" };
  }),
  ...each("getBolt boltEnvoys boltRuns pushBolt", { id: "a" }),
  ...each("clearMaintenance revokeEnvoy", { id: "web-1" }),
  ...each("deleteUser resetTotp", { id: "odd" }),
  envoyRisk: { envoyID: "web-1" },
  downloadTree: once(async ({ api }) => ({ version: (await api.listVersions()).versions[0] })),
  publishTree: liveTree,
  planTree: async (fleet) => ({ ...await liveTree(fleet), timeout: 1 }),
  freezeConfig: { freeze_until: "2030-01-01T00:00:00Z" },
  getPublish: once(async ({ api }) => ({ id: (await api.recordPublish({ operator: "a" })).id })),
  cancelTask: once(({ api }) => api.dispatchTask({ target: "web-1", command: "true" })),
  login: { username: "viewer", password: "correct horse" },
  createApiToken: { user: "viewer" },
  topicHead: once(async ({ api }) => (await api.listTopics()).topics[0]),
  ...each("assetBootScript assetAnswers", once(assetToInstall)),
  assetReportPage: once(newAsset),
  registerImage: () => ({
    name: unused(),
    kernel: imagePart("kernel"),
    initrd: imagePart("initrd"),
  }),
  ...each("changePassword setUpTotp confirmTotp disableTotp", someUser),
  register: async (fleet) => ({ ...await applicant(fleet), hostname: `web-${unused()}` }),
  uploadDocument: MULTIPART,
  replaceDocument: async (fleet) => ({ ...await newDocument(fleet), ...MULTIPART }),
  ...each("linkDocument unlinkDocument deleteDocument purgeDocument", newDocument),
  distributePayload: { target: "web-1", name: "a", dest: "/var/tmp/a/given", mode: "0644" },
  importAssets: () => ({ upload: `serial,model,tags\n${unused()},"R 650",a\n` }),
  commissionAsset: () => ({ serial: unused() }),
  assetEvents: once(newAsset),
  decommissionAsset: async (fleet) => ({ ...await newAsset(fleet), disks: ["D"] }),
  provisionAsset: async (fleet) => ({
    ...await newAsset(fleet),
    image: "debian",
    hostname: unused(),
  }),
  ...each("assetOrders assetShellScript", once(assetToWipe)),
  ...each("reportAssetProgress eraseByBmc", assetToWipe),
  cancelAssetWork: async (fleet) => ({ id: (await assetToWipe(fleet)).id }),
  reportAssetDisks: async (fleet) => ({ ...await assetToWipe(fleet), disks: [wiped("D")] }),
  ...Object.fromEntries(
    Object.keys(api).filter((name) => /\{(slug|os)\}/.test(api[name].path))
      .map((name) => [name, { slug: "own", controlID: "a(1)", os: "linux", arch: "arm64" }]),
  ),
};

/** Text that the server has given, by the name of its field and by the route that gave it. */
const heard = new Map();
function learn(value, path, key) {
  if (typeof value === "string" && value.length < 200) {
    for (const name of [key, `${path} ${key}`]) {
      heard.set(name, [value, ...heard.get(name) ?? []].slice(0, 6));
    }
  } else if (value && typeof value === "object") {
    for (const [name, part] of Object.entries(value).slice(0, 30)) {
      learn(part, path, Array.isArray(value) ? key : name);
    }
  }
}

/** A value that a schema is likely to accept, and that may name something real. */
function plausible(schema, key, depth = 0) {
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return plausible(dice.pick(choices), key, depth);
  if (schema.enum || "const" in schema) return schema.const ?? dice.pick(schema.enum);
  switch (schema.type) {
    case "object":
      return Object.fromEntries(
        Object.entries(schema.properties ?? (dice.chance(0.5) ? { a: {} } : {}))
          .filter(([name]) => schema.required?.includes(name) || depth < 3 && dice.chance(0.3))
          .map(([name, part]) => [name, plausible(part, name, depth + 1)]),
      );
    case "array":
      return Array.from(
        { length: schema.minItems ?? dice.below(3) },
        () => plausible(schema.items ?? {}, key, depth + 1),
      );
    case "integer":
    case "number":
      return Math.max(schema.minimum ?? 0, 1);
    case "boolean":
      return dice.chance(0.5);
  }
  const pattern = new RegExp(schema.pattern ?? "", "u");
  const fits = (text) => pattern.test(text) && text.length >= (schema.minLength ?? 0);
  const known = (heard.get(key) ?? []).filter(fits);
  if (known.length > 0 && dice.chance(0.6)) return dice.pick(known);
  return dice.pick([...PLAUSIBLE, "correct horse", "f".repeat(64)].filter(fits)) ?? "a";
}

const inUrl = (value) =>
  encodeURIComponent((typeof value === "string" ? value : JSON.stringify(value)).toWellFormed());

function requestFor(route, { parameters, requestBody }, { spoiled, bare, sound }) {
  const { upload, contentType, bearer, ...given } = sound;
  const list = route.path.replace(/\/\{.*/, "");
  let parts = { body: undefined, path: {}, query: {} };
  for (const { name, in: place, schema, required } of parameters) {
    const listed = place === "path" && heard.get(`${list} ${name}`);
    if (!required && !(name in given) && (bare || !dice.chance(0.3))) continue;
    parts[place][name] = given[name] ?? (listed ? dice.pick(listed) : plausible(schema, name));
  }
  if (route.body) {
    const { schema } = requestBody.content["application/json"];
    parts.body = plausible(schema, "", bare ? Infinity : 0);
    for (const name of Object.keys(schema.properties ?? {})) {
      if (name in given && !(name in parts.path)) parts.body[name] = given[name];
    }
  }
  if (route.upload) parts.body = upload ?? "a,b\n1,2\n";
  const optional = dice.pick(parameters.filter((own) => own.in === "query"));
  if (spoiled && optional && dice.chance(0.5)) parts.query[optional.name] = dice.pick(ODD_TEXTS);
  else if (spoiled && (!upload || dice.chance(0.3))) {
    const place = dice.pick(parts.body === undefined ? ["path"] : ["body", "body", "body", "path"]);
    parts = { ...parts, [place]: dice.spoil(parts[place]) };
  }
  const path = route.path.replace(
    /\{(\w+)\}/g,
    (_, name) => inUrl(parts.path?.[name] ?? "x").replace(/^\.*$/, "x"),
  );
  const query = Object.entries(parts.query).map(([name, value]) => `${name}=${inUrl(value)}`);
  const body = route.upload ? String(parts.body) : JSON.stringify(parts.body);
  return {
    path: `${path}?${query.join("&")}`,
    method: route.method,
    headers: {
      "content-type": contentType ?? route.upload?.contentType ?? "application/json",
      ...bearer && { authorization: `Bearer ${bearer}` },
    },
    body: spoiled && body && dice.chance(upload ? 0.7 : 0.1) ? dice.mangle(body) : body,
  };
}

Deno.test("odd input gives no 500, no crash and no hang", async ({ step }) => {
  await using fleet = await hostileFleet({
    export: { siem: true, cmdb: true, oscal: true },
    scrier: { enabled: true },
    spanner: { mode: "spanner", spanner_id: "acme", bolt_id: "a", patterns: ["web-*"] },
  });
  const { server } = fleet;
  assert.deepEqual([...Object.keys(SOUND), ...LAST].filter((name) => !api[name]), []);
  await fleet.api.initSpanner();
  const admin = await session(server, "admin");
  const pages = await crawl(server, admin);
  await fleet.envoy("web-1").stop();
  using client = Deno.createHttpClient({ caCerts: [server.connection.ca], http2: false });
  const faults = new Map();
  const note = (name, what) => faults.has(name) || faults.set(name, what.slice(0, 900));

  /** Gives the status, and the body unless it is a stream that never ends. */
  const send = async (name, { path, ...request }, credentials) => {
    const [logged, shown] = [
      server.process.stderr.length,
      `${path.slice(0, 200)} ${request.body?.slice(0, 300) ?? ""}`,
    ];
    try {
      const response = await fetch(server.url + path, {
        ...request,
        client,
        redirect: "manual",
        headers: { ...credentials, ...request.headers },
        signal: AbortSignal.timeout(60_000),
      });
      const type = response.headers.get("content-type") ?? "";
      const text = type.includes("event-stream")
        ? await response.body.cancel()
        : await response.text();
      if (response.status === 500) note(name, `${shown}: ${server.process.stderr.slice(logged)}`);
      return {
        status: response.status,
        json: type.startsWith("application/json") && JSON.parse(text),
      };
    } catch (error) {
      assert.ok(
        server.process.running,
        `${name} ${shown} ended it: ${server.process.stderr.slice(-2000)}`,
      );
      // The runtime hangs up on an address of more than 64 KiB.
      if (path.length < 60_000) note(name, `${shown}: ${error}`);
      return { status: 0 };
    }
  };

  await step("in the console's addresses and forms", async () => {
    const cookie = [...admin.cookies].map((pair) => pair.join("=")).join("; ");
    const headers = {
      accept: "text/html",
      origin: server.url,
      "content-type": "application/x-www-form-urlencoded",
    };
    const forms = new Map();
    for (const [address, { html }] of pages) {
      for (const [, tag, inner] of html.matchAll(/<form([^>]*)>(.*?)<\/form>/gs)) {
        const action = /action="([^"?]*)/.exec(tag)?.[1] ?? address.split("?")[0];
        const fields = [...inner.matchAll(/<\w+ [^>]*\bname="(\w+)"[^>]*>/g)]
          .map(([element, name]) => [name, /value="([^"]+)"/.exec(element)?.[1] ?? "a"]);
        forms.set(`${tag.includes('"post"') ? "POST" : "GET"} ${action}`, fields);
      }
      const url = new URL(address, server.url);
      if (url.search) forms.set(`GET ${address}`, [...url.searchParams]);
    }
    assert.ok(forms.size > 40);
    // These would end the session that the others need.
    for (
      const [name, fields] of [...forms].filter(([own]) => !/logout|sign-out|\/admin\b/.test(own))
    ) {
      const [method, path] = name.split(/[ ?]/);
      for (let round = 0; round < ROUNDS / 4 && fields.length > 0; round++) {
        const odd = dice.below(fields.length);
        const filled = fields.map(([key, value], at) =>
          `${key}=${inUrl(at === odd ? dice.pick(ODD_TEXTS) : value)}`
        ).join("&");
        const request = method === "GET" ? { path: `${path}?${filled}` } : { path, body: filled };
        await send(name, { ...request, method, headers }, { cookie });
      }
    }
    assert.deepEqual(Object.fromEntries(faults), {});
  });

  await step("in every route, whose answers keep to their schemas", async () => {
    faults.clear();
    const { paths } = openApiDocument();
    const rank = (route) =>
      LAST.some((name) => api[name] === route)
        ? 100
        : ["GET", "PUT", "POST", "DELETE"].indexOf(route.method) * 10 +
          route.path.split("{").length;
    const routes = Object.values(api).sort((a, b) => rank(a) - rank(b));
    const reached = new Set();
    for (const route of routes) {
      const name = `${route.method} ${route.path}`;
      const operation = paths[route.path][route.method.toLowerCase()];
      const rounds = operation.parameters.length > 0 || operation.requestBody ? ROUNDS : 1;
      for (let round = 0; round < rounds; round++) {
        const sound = dice.pick([SOUND[operation.operationId] ?? {}].flat());
        const request = requestFor(route, operation, {
          spoiled: round % 4 > 0,
          bare: round === 0,
          sound: typeof sound === "function" ? await sound(fleet) : sound,
        });
        const { status, json } = await send(name, request, {
          authorization: `Bearer ${server.connection.token}`,
        });
        if (status >= 400 && json && typeof json.message !== "string") note(name, "no message");
        if (status < 200 || status >= 300) continue;
        reached.add(route);
        if (!json) continue;
        learn(json, route.path, "");
        await Promise.try(assertDocumented, route, json).catch(({ message }) =>
          note(name, message)
        );
      }
    }
    assert.deepEqual(Object.fromEntries(faults), {});
    assert.ok(
      reached.size > routes.length * 0.7,
      `only ${reached.size} routes were ever satisfied`,
    );
  });

  assert.doesNotMatch(server.process.stderr, /(Type|Range|Reference)Error/);
  assert.equal((await fleet.api.verifyAudit()).valid, true);
});
