import assert from "node:assert/strict";
import { Agent } from "node:https";
import { json } from "node:stream/consumers";
import { exchange } from "../../src/client/transport.ts";
import { LocalServer } from "../../scripts/fleet/server.ts";
import { checkedClient } from "./checked_client.ts";

LocalServer.createClient = checkedClient;
LocalServer.agent = new Agent({ keepAlive: true });

export { assert };
export * from "../../scripts/fleet/mod.ts";

/** A tree that gives every host one configcrate, `app`, with these resources. */
export function treeOf(resources, more = {}) {
  return {
    "hosts/all.yaml": 'envoys: [{ match: "*", configcrates: [app] }]',
    "configcrates/app.yaml": JSON.stringify({ resources }),
    ...more,
  };
}

/** A tree that gives every host the file `motd`. */
export function motd(content) {
  return treeOf([{ name: "motd", type: "file", path: "$HOST/motd", content }]);
}

/** Sends any request, as the local admin unless `token` is given, and gives its status and JSON. */
export async function request(server, method, path, { body, headers, ...connection } = {}) {
  const response = await exchange({ ...server.connection, ...connection }, {
    method,
    path,
    headers,
    body: typeof body === "string" || body === undefined ? body : JSON.stringify(body),
  });
  return { status: response.statusCode, body: await json(response).catch(() => undefined) };
}

/** Creates a user, and gives a token of theirs and a client that uses it. */
export async function signedIn(server, username, role) {
  await server.api.createUser({ username, role, password: "correct horse" });
  const { token } = await server.api.createApiToken({ name: "test", user: username });
  return { token, api: checkedClient({ ...server.connection, token }) };
}

export async function auditTypes(server) {
  return (await server.api.listAudit({ limit: 200 })).events.map((e) => e.event_type).reverse();
}

/** The audit chain's entries of one type, newest first, with their payloads parsed. */
export async function auditOf({ api }, type) {
  const { events } = await api.listAudit({ type, limit: 200 });
  return events.map((event) => ({ ...event, payload: JSON.parse(event.payload) }));
}

/** What one of doctor's checks finds. */
export async function finding({ api }, name) {
  return (await api.doctor()).checks.find((own) => own.name === name);
}

/** Asserts a command's exit code, and that what it printed matches. */
export async function exits(command, code, pattern) {
  const result = await command;
  assert.equal(result.code, code, result.stdout + result.stderr);
  if (pattern) assert.match(result.stdout + result.stderr, pattern);
  return result;
}

function works(program, ...args) {
  try {
    return new Deno.Command(program, { args }).outputSync().success;
  } catch {
    return false;
  }
}

/** For `ignore`: whether any of these programs is missing. */
export function lacks(...programs) {
  return programs.some((program) => !works("sh", "-c", `command -v ${program}`));
}

export const isRoot = Deno.uid() === 0;

/** Runs a command as root in a mount and network namespace of its own. */
export const UNSHARE = ["unshare", ...isRoot ? [] : ["-r"], "--mount", "--net"];
export const lacksNamespaces = !works(...UNSHARE, "true");

/** The executable that `deno task test` built. */
export const BUILT_MUSTER = Deno.env.get("MUSTER_TEST_SERVER");
