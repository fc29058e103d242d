import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { Agent, createServer } from "node:https";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { Authority, createAuthority, generateTlsKey } from "../server/platform/pki/authority.ts";
import { exchange } from "./transport.ts";

Deno.test("a request on a kept connection that has died is sent again, and an upload uses none", async () => {
  const [now, caKey, key] = [Date.now(), generateTlsKey(), generateTlsKey()];
  const ca = await createAuthority(caKey, now);
  const cert = await new Authority(ca, caKey).issueForServer(key, ["127.0.0.1"], {
    now,
    validityMs: 600_000,
  });
  const [used, seen] = [new Set(), []];
  const server = createServer({ cert, key }, ({ method, socket, headers }, response) => {
    const size = headers["content-length"] ? ` of ${headers["content-length"]} bytes` : "";
    seen.push(used.has(socket) ? `${method} dropped` : method + size);
    if (used.has(socket)) return socket.destroy();
    used.add(socket);
    response.end("ok");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const agent = new Agent({ keepAlive: true });
  try {
    const connection = { url: `127.0.0.1:${server.address().port}`, ca, agent };
    const send = async (method, body) =>
      assert.equal(await text(await exchange(connection, { method, path: "/", body })), "ok");
    await send("GET");
    await send("POST", Readable.from([Buffer.from("an upload, which can be read only once")]));
    await send("GET");
    assert.deepEqual(seen.splice(0), ["GET", "POST", "GET dropped", "GET"]);
    await send("DELETE", "é");
    assert.deepEqual(seen, ["DELETE dropped", "DELETE of 2 bytes"]);
  } finally {
    agent.destroy();
    server.close().closeAllConnections();
  }
});
