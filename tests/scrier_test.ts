import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { WebSocket } from "ws";
import { attach } from "../src/client/relay.ts";
import { openSession } from "../src/client/remote_session.ts";
import { MIB } from "../src/lib/bytes.ts";
import {
  assert,
  auditOf,
  exits,
  freePort,
  motd,
  request,
  signedIn,
  startFleet,
  until,
} from "./support/mod.ts";
import { ended, service, settled } from "./support/scrier.ts";
import { session as signIn } from "./support/sign_in.ts";

/** A WebSocket that knows nothing of our subprotocol, or the status that refused it. */
function plainSocket(server, { session_id }, headers) {
  const url = `${server.url.replace("https", "wss")}/ws/scrier/${session_id}`;
  const socket = new WebSocket(url, { ca: server.connection.ca, headers }).on("error", () => {});
  return new Promise((resolve) => {
    socket.on("open", () => resolve(socket));
    socket.on("unexpected-response", (request, { statusCode }) => {
      request.destroy();
      resolve(statusCode);
    });
  });
}

Deno.test("remote sessions", async ({ step }) => {
  using echo = await service((socket) => socket.pipe(socket));
  let flooded = 0;
  using flood = await service(async (socket) => {
    const block = Buffer.alloc(MIB / 16);
    while (!socket.destroyed && flooded < 256 * MIB) {
      await new Promise((resolve) => socket.write(block, resolve));
      flooded += block.length;
    }
  });
  const silent = freePort();
  const scrier = { enabled: true, allowed_ports: [echo.port, flood.port, silent], max_sessions: 2 };
  await using fleet = await startFleet({
    envoys: ["web-1"],
    tree: motd("a"),
    settings: { scrier },
  });
  const { server, api } = fleet;
  const ann = await signedIn(server, "ann", "admin");
  const bob = await signedIn(server, "bob", "admin");
  const as = ({ token }) => ({ ...server.connection, token });
  const to = (port) => ({ envoy_id: "web-1", protocol: "vnc", port });
  const ready = async (who, port = echo.port) =>
    settled(who.api, await who.api.openRemoteSession(to(port)));
  const restart = async (changes) => {
    await server.restartWith({ scrier: { ...scrier, ...changes } });
    await fleet.untilConnected("web-1");
  };

  await step("bytes cross both ways intact, and the start and the end are audited", async () => {
    const { stream, session, ended: ending } = await openSession(as(ann), to(echo.port));
    const sent = randomBytes(5 * MIB);
    stream.end(sent);
    assert.ok(sent.equals(await buffer(stream)));
    assert.equal((await ending).failed, false);
    assert.equal((await ended(ann.api, session)).error, "the host closed the connection");
    for (const type of ["scrier.start", "scrier.attach", "scrier.end"]) {
      const [entry] = await auditOf(fleet, type);
      assert.equal(entry.operator, "ann");
      assert.match(entry.summary, new RegExp(`^vnc to web-1:${echo.port}`));
    }
  });

  await step("a client that stops reading holds up its host's service, and no policy", async () => {
    const { session, close } = await openSession(as(ann), to(flood.port));
    await until("the window is full", () => flooded >= 2 * MIB);
    await fleet.publish(motd("b"));
    await fleet.untilFile("web-1", "motd", "b");
    await fleet.untilCurrent();
    assert.ok(flooded < 64 * MIB, `${flooded} bytes were taken`);
    await ann.api.closeRemoteSession({ id: session.session_id });
    close();
  });

  await step("a refusal names its cause, and is audited", async () => {
    const open = (more) => ann.api.openRemoteSession({ ...to(echo.port), ...more });
    await assert.rejects(open({ port: freePort() }), { status: 400, message: /allowed_ports/ });
    await assert.rejects(open({ envoy_id: "nope" }), { status: 404 });
    await assert.rejects(open({ protocol: "telnet" }), { status: 400 });
    await assert.rejects(open({ protocol: "ssh" }), /ann has no OS user/);
    const twoLines = "ssh-ed25519 AAAA\nssh-ed25519 BBBB";
    await assert.rejects(open({ protocol: "ssh", ssh_public_key: twoLines }), /one OpenSSH public/);
    await assert.rejects(api.setOsUser({ username: "ann", os_user: "root" }), /must not be root/);
    await assert.rejects(api.setOsUser({ username: "ann", os_user: "-oX" }), { status: 400 });
    await assert.rejects(api.setOsUser({ username: "zed", os_user: "zed" }), { status: 404 });
    const olga = await signedIn(server, "olga", "operator");
    await assert.rejects(olga.api.openRemoteSession(to(echo.port)), { status: 403 });

    const both = [await open(), await open()];
    assert.equal(both[0].status, "waiting");
    await assert.rejects(open(), { status: 429, message: /max_sessions \(2\)/ });
    for (const { session_id: id } of both) await ann.api.closeRemoteSession({ id });
    assert.match((await ready(ann, silent)).error, /nothing listens on port/);
    const refusals = (await auditOf(fleet, "scrier.refused")).map((own) => own.summary).join("\n");
    for (const cause of [/allowed_ports/, /no OS user/, /olga has the role/, /max_sessions/]) {
      assert.match(refusals, cause);
    }
  });

  await step("only its owner sees a session and attaches to it, once", async () => {
    const session = await ready(ann);
    const id = session.session_id;
    await assert.rejects(bob.api.remoteSessionStatus({ id }), { status: 403 });
    await assert.rejects(bob.api.closeRemoteSession({ id }), { status: 403 });
    await assert.rejects(attach(as(bob), id), { status: 403, message: /somebody else's/ });
    assert.equal((await bob.api.listRemoteSessions()).total, 0);
    assert.equal(await plainSocket(server, session, {}), 401);
    assert.equal((await request(server, "GET", `/ws/scrier/${id}`, as(ann))).status, 400);

    const browser = await signIn(server, "ann");
    const cookie = [...browser.cookies].map((pair) => pair.join("=")).join("; ");
    assert.equal(await plainSocket(server, session, { cookie }), 403);
    assert.equal(
      await plainSocket(server, session, { cookie, origin: "https://other.example" }),
      403,
    );
    const socket = await plainSocket(server, session, { cookie, origin: server.url });
    socket.send(Buffer.from("ping"));
    assert.equal(String((await once(socket, "message"))[0]), "ping");
    await assert.rejects(attach(as(ann), id), { status: 409 });

    await browser.logout();
    assert.equal((await ended(ann.api, session)).error, "ann has been signed out");
    await assert.rejects(attach(as(ann), id), { status: 410 });
    socket.terminate();
  });

  await step("demoting its owner ends a session", async () => {
    const { ended: ending } = await openSession(as(bob), to(echo.port));
    await api.updateUser({ id: "bob", role: "operator" });
    assert.equal((await ending).reason, "bob is no longer an admin");
  });

  await step("an idle session ends, and so does one whose envoy is revoked", async () => {
    await restart({ idle_timeout: "1s" });
    assert.match((await (await openSession(as(ann), to(echo.port))).ended).reason, /idle for 1s/);
    const session = await ready(ann);
    await api.revokeEnvoy({ id: "web-1" });
    assert.equal((await ended(ann.api, session)).error, "web-1 was revoked");
  });

  await step("it is off unless turned on", async () => {
    await server.restartWith({});
    const forward = ["scrier", "forward", "web-1", "--port", String(echo.port)];
    await exits(server.cli(forward), 1, /turned off\nSet scrier.enabled/);
    await exits(server.cli(["scrier", "map", "ann", "deploy"]), 0, /ann logs in as deploy/);
    await exits(server.cli(["scrier", "users"]), 0, /ann +deploy +no/);
    await exits(server.cli(["scrier", "unmap", "ann"]), 0, /ann has no OS user/);
  });
});
