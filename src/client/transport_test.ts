import assert from "node:assert/strict";
import { once } from "node:events";
import { Agent, createServer } from "node:https";
import { text } from "node:stream/consumers";
import { Authority, createAuthority, generateTlsKey } from "../server/platform/pki/authority.ts";
import { exchange } from "./transport.ts";

Deno.test("a GET on a kept connection that has died is sent again, and no other is kept", async () => {
  const [now, caKey, key] = [Date.now(), generateTlsKey(), generateTlsKey()];
  const ca = await createAuthority(caKey, now);
  const cert = await new Authority(ca, caKey).issueForServer(key, ["127.0.0.1"], {
    now,
    validityMs: 600_000,
  });
  const [used, seen] = [new Set(), []];
  const server = createServer({ cert, key }, ({ method, socket }, response) => {
    seen.push(used.has(socket) ? `${method} dropped` : method);
    if (used.has(socket)) return socket.destroy();
    used.add(socket);
    response.end("ok");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const agent = new Agent({ keepAlive: true });
  try {
    const connection = { url: `127.0.0.1:${server.address().port}`, ca, agent };
    for (const method of ["GET", "POST", "GET"]) {
      assert.equal(await text(await exchange(connection, { method, path: "/" })), "ok");
    }
    assert.deepEqual(seen, ["GET", "POST", "GET dropped", "GET"]);
  } finally {
    agent.destroy();
    server.close().closeAllConnections();
  }
});
