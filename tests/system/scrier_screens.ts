import { Buffer } from "node:buffer";
import { connect } from "node:net";
import { addOsUser, startSshd } from "../../scripts/fleet/sshd.ts";
import { accessible, browse, follow, press, sees, typeSignIn } from "../support/browser.ts";
import { assert, freePort, Process, run, signedIn, startFleet, until } from "../support/mod.ts";
import { service } from "../support/scrier.ts";
import { PASSWORD } from "../support/sign_in.ts";
import { put, sh } from "./scratch_system.ts";

/** An X.224 connection request that asks for TLS. */
const RDP_REQUEST = Buffer.from("030000130ee000000000000100080001000000", "hex");

/** Gives the protocol that the server at the other end chose. 1 is TLS. */
async function negotiate(socket) {
  socket.on("error", () => {}).write(RDP_REQUEST);
  let answer = Buffer.alloc(0);
  socket.on("data", (bytes) => answer = Buffer.concat([answer, bytes]));
  await until("xrdp answers", () => answer.length >= 19);
  assert.deepEqual([answer[5], answer[11]], [0xd0, 2], answer.toString("hex"));
  return answer.readUInt32LE(15);
}

/** Stands in for guacd: it shakes hands, negotiates where it was sent, and paints a green screen. */
function guacd(seen) {
  const say = (...parts) => `${parts.map((own) => `${String(own).length}.${own}`).join(",")};`;
  const names = ["VERSION_1_5_0", "hostname", "port", "domain", "username", "password"];
  return service((socket) =>
    socket.on("data", async (bytes) => {
      seen.text += bytes;
      if (String(bytes) === "6.select,3.rdp;") socket.write(say("args", ...names));
      const values = /7\.connect,(.*?);/.exec(bytes)?.[1].split(",").map((own) =>
        own.replace(/^\d+\./, "")
      );
      if (!values) return;
      seen.values = values;
      socket.write(say("ready", "$1") + say("size", 0, 200, 100));
      seen.protocol = await negotiate(connect({ host: values[1], port: Number(values[2]) }));
      socket.write(
        say("rect", 0, 0, 0, 200, 100) + say("cfill", 14, 0, 0, 128, 0, 255) + say("sync", 1),
      );
    })
  );
}

Deno.test("terminals and desktops in the console", async ({ step }) => {
  const ports = { ssh: freePort(), vnc: freePort(), rdp: freePort() };
  const seen = { text: "" };
  using standIn = await guacd(seen);
  const scrier = {
    enabled: true,
    allowed_ports: Object.values(ports),
    recording_enabled: true,
    guacd_addr: `127.0.0.1:${standIn.port}`,
  };
  await using fleet = await startFleet({ envoys: ["web-1"], settings: { scrier } });
  const { server, scratch } = fleet;
  await addOsUser("deploy");
  await using _sshd = await startSshd(scratch, ports.ssh);
  // "secret", as VNC stores it.
  put("/run/vnc-password", Buffer.from("2e2dbf576eb06c9e", "hex"));
  await using _vnc = new Process([
    ...["Xtigervnc", ":77", "-nolock", "-nolisten", "unix", "-geometry", "640x480", "-noreset"],
    ...["-interface", "127.0.0.1", "-rfbport", String(ports.vnc), "-SecurityTypes", "VncAuth"],
    ...["-PasswordFile", "/run/vnc-password"],
  ]);
  await sh(
    "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=x -keyout /run/rdp.key -out /run/rdp.pem; mkdir -p /run/xrdp",
  );
  put(
    "/run/xrdp.ini",
    [
      `[Globals]\nport=tcp://127.0.0.1:${ports.rdp}\nfork=true\nsecurity_layer=negotiate`,
      "certificate=/run/rdp.pem\nkey_file=/run/rdp.key",
      "[Logging]\nLogFile=/run/xrdp.log\nLogLevel=INFO\nEnableSyslog=false\n",
    ].join("\n"),
  );
  await using _xrdp = new Process([
    "sh",
    "-c",
    "exec xrdp --nodaemon --config /run/xrdp.ini >/dev/null 2>&1",
  ]);
  await signedIn(server, "ann", "admin");
  await fleet.untilConnected("web-1");

  await using browser = await browse(server.url);
  const page = await browser.open({ permissions: ["clipboard-read", "clipboard-write"] });
  const fetched = [];
  page.on("request", (request) => fetched.push(request.url()));
  const shoot = (name) =>
    Deno.env.has("SHOTS") && page.screenshot({ path: `${Deno.env.get("SHOTS")}/${name}.png` });
  const open = async (protocol, fields = {}) => {
    await page.goto("/envoys/web-1");
    await press(page, "Connect");
    const dialog = page.locator("dialog[open]");
    await dialog.locator("[name=protocol]").selectOption(protocol);
    for (const [name, value] of Object.entries({ port: ports[protocol], ...fields })) {
      await dialog.locator(`[name=${name}]`).fill(String(value));
    }
    await press(dialog, "Connect");
    await page.locator(".remote[data-state=open]").waitFor();
  };
  const shows = (colour) =>
    until(
      `the desktop is ${colour}`,
      () =>
        page.evaluate((wanted) =>
          [...document.querySelectorAll(".screen canvas")].some((canvas) =>
            canvas.width > 50 &&
            canvas.getContext("2d").getImageData(50, 50, 1, 1).data.join() === wanted
          ), colour),
    );
  await page.goto("/scrier/users");
  await typeSignIn(page, "ann", PASSWORD);

  await step("a command is typed into sshd, and its recording plays", async () => {
    await press(page.getByRole("row", { name: "ann" }), "Change");
    await page.locator("dialog[open] [name=os_user]").fill("deploy");
    await press(page, "Save");
    await sees(page, "deploy");
    assert.deepEqual(fetched.filter((url) => url.includes("/modules/")), []);

    await open("ssh");
    const rows = page.locator(".xterm-rows");
    await sees(rows, "deploy@");
    await page.keyboard.type("printf '\\e[38;2;255;0;0m%s\\e[m\\n' $USER-$((6*7))\n");
    await sees(rows, "deploy-42");
    assert.equal(
      await rows.getByText("deploy-42").evaluate((own) => getComputedStyle(own).color),
      "rgb(255, 0, 0)",
    );
    await page.evaluate(() => navigator.clipboard.writeText("w=Grüße✓; echo $w${#w}"));
    await page.keyboard.press("Control+Shift+V");
    await sees(rows, "w=Grüße");
    await page.keyboard.press("Enter");
    await sees(rows, "Grüße✓6");
    await shoot("terminal");
    await accessible(page);

    const height = () => rows.locator("> div").count();
    const tall = await height();
    await page.setViewportSize({ width: 1360, height: 700 });
    await until("the terminal shrinks", async () => await height() < tall);
    await page.keyboard.type("echo rows=$(stty size)\n");
    await sees(rows, `rows=${await height()} `);
    await page.keyboard.type("exit\n");
    await sees(page, "the shell exited with 0");

    await page.goto("/scrier");
    await shoot("sessions");
    await follow(page, "Play");
    await sees(rows, "deploy-42");
    await sees(rows, "logout");
    await shoot("player");
    await accessible(page);
    await page.getByLabel("Position").fill("0");
    await rows.getByText("deploy-42").waitFor({ state: "detached" });
  });

  await step("a VNC desktop is seen", async () => {
    await until(
      "X is up",
      async () => (await run(["xsetroot", "-display", ":77", "-solid", "#ff0000"])).code === 0,
    );
    await open("vnc");
    await page.getByLabel("VNC password").fill("secret");
    await page.keyboard.press("Enter");
    await shows("255,0,0,255");
    await sh("xsetroot -display :77 -solid '#0000ff'");
    await shows("0,0,255,255");
    await shoot("vnc");
  });

  await step("a forward negotiates with xrdp", async () => {
    await until(
      "xrdp listens",
      () =>
        Deno.readTextFileSync("/proc/net/tcp").concat(Deno.readTextFileSync("/proc/net/tcp6"))
          .includes(`:${ports.rdp.toString(16).toUpperCase()} `),
      { limitMs: 30_000 },
    );
    const command = [
      ...fleet.executables.muster,
      "scrier",
      "forward",
      "web-1",
      "--port",
      String(ports.rdp),
    ];
    await using forward = new Process(command, { cwd: server.folder });
    const port = await until("it listens", () => {
      assert.ok(forward.running, forward.stderr);
      return /:(\d+)\n/.exec(forward.stdout)?.[1];
    });
    for (let again = 0; again < 2; again++) {
      const socket = connect({ host: "127.0.0.1", port: Number(port) });
      assert.equal(await negotiate(socket), 1);
      socket.destroy();
    }
  });

  await step("guacd is led to xrdp, and the page draws what it sends", async () => {
    await open("rdp", { username: "ann", password: "pässword" });
    await shows("0,128,0,255");
    assert.deepEqual([seen.protocol, seen.values[0], ...seen.values.slice(3)], [
      1,
      "VERSION_1_1_0",
      "",
      "ann",
      "pässword",
    ]);
    await page.keyboard.type("/a");
    await until("guacd hears the key", () => seen.text.includes("3.key,2.97,1.1;"));
  });

  assert.deepEqual(browser.errors, []);
});
