import { assert, lacks, motd, startFleet, succeeding, treeOf } from "./support/mod.ts";
import { accessible, browse, follow, press, sees, typeSignIn } from "./support/browser.ts";
import { PASSWORD, totpCode } from "./support/sign_in.ts";

const ignore = lacks("chromium", "oathtool");

Deno.test({
  name: "in a browser: from a new server to its first host, and signing in with TOTP",
  ignore,
}, async () => {
  await using fleet = await startFleet();
  await using browser = await browse(fleet.server.url);
  const page = await browser.open();

  await page.goto("/");
  await sees(page, "Create the admin account");
  await accessible(page);
  await page.getByLabel("Once more").fill(PASSWORD);
  await typeSignIn(page, "ann", PASSWORD);
  const line = await page.locator("#line code").textContent();
  await sees(page, "Waiting for a host");
  await accessible(page);
  const envoy = fleet.newEnvoy("web-1");
  await succeeding(envoy.enroll(fleet.server, "--token", /--token (\w+)/.exec(line)[1]));
  await sees(page, "web-1 has joined");
  assert.equal(
    await page.locator("#line code").textContent(),
    line,
    "a live update keeps the line",
  );

  await page.goto("/account");
  await press(page, "Set up");
  const key = await page.locator(".totp-key").textContent();
  await accessible(page);
  await page.getByLabel("The code that it shows").fill(await totpCode(key));
  await press(page, "Turn on");
  await sees(page, "Keep your recovery codes");
  await page.keyboard.press("Escape");
  await sees(page, "10 recovery codes are left");
  await page.locator(".person summary").click();
  await press(page, "Sign out");
  await page.waitForURL("/login");

  await page.goto("/envoys?q=web");
  await typeSignIn(page, "ann", PASSWORD);
  await page.getByLabel("Code").fill(await totpCode(key, 1));
  await accessible(page);
  await page.keyboard.press("Enter");
  await page.waitForURL("/envoys?q=web");
  assert.deepEqual(browser.errors, []);
});

Deno.test(
  {
    name: "in a browser: find a host, run a task and watch it, roll back, promote and restore",
    ignore,
  },
  async () => {
    await using fleet = await startFleet({ envoys: ["web-1", "web-2"], tree: motd("good\n") });
    await fleet.api.createUser({ username: "ann", password: PASSWORD });
    await fleet.publish(motd("bad\n"));
    await fleet.untilCurrent();
    await using browser = await browse(fleet.server.url);
    const page = await browser.open();
    await page.goto("/");
    await typeSignIn(page, "ann", PASSWORD);
    await page.waitForURL("/");

    await page.keyboard.press("/");
    await page.keyboard.type("WEB-2\n");
    await page.waitForURL("/envoys/web-2");
    await page.locator("ins", { hasText: "+bad" }).waitFor();

    // A refusal appears in the dialog, and a live update disturbs neither it nor what was typed.
    await press(page, "Edit tags");
    await page.getByRole("textbox", { name: "Tags" }).fill("canary, no?");
    await fleet.api.setMaintenance({ id: "web-2", until: "2999-01-01T00:00:00Z" });
    await press(page, "Save");
    await sees(page.getByRole("alert"), /must be up to 128 letters/);
    assert.match(browser.errors.pop(), /status of 400/);
    await accessible(page);
    await page.keyboard.press("Escape");
    await press(page, "End it now");
    await sees(page, "Maintenance has ended");

    await follow(page, "Run a task");
    const gate = fleet.scratch.path("gate");
    await page.getByLabel("Target", { exact: true }).fill("web-*");
    await page.getByLabel(/^Command/).fill(
      `until [ -e ${gate} ]; do sleep 0.1; done\nprintf '<img src=x>%s' done`,
    );
    await page.getByLabel("Timeout in seconds").fill("600");
    await press(page, "Preview");
    await sees(page.getByRole("dialog"), "web-1");
    assert.deepEqual((await fleet.api.listTasks()).tasks, []);
    await accessible(page);
    await press(page, "Run on 2 hosts");
    await sees(page, "Running · 2");
    await page.evaluate(() => globalThis.sameDocument = true);
    fleet.scratch.write({ gate: "" });
    await sees(page, "Succeeded · 2");
    assert.equal(
      await page.getByText("<img src=x>done").count(),
      1,
      "equal outputs are shown once",
    );
    assert.ok(
      await page.evaluate(() => globalThis.sameDocument && !document.querySelector("main img")),
    );
    await accessible(page);

    await follow(page, "Configuration");
    await follow(page, "Publishes");
    await page.getByRole("button", { name: "Roll back to this" }).first().click();
    await press(page, "Roll back");
    await sees(page, /Rolled back to version \d, which changes 2 hosts/);
    await fleet.untilFile("web-1", "motd", "good\n");

    // Its canary is held at a gate, so a staged publish waits until it is promoted.
    await fleet.untilCurrent();
    const staged = treeOf([
      { name: "motd", type: "file", path: "$HOST/motd", content: "staged\n" },
      {
        name: "hold",
        type: "exec",
        command: `until [ -e ${gate}2 ]; do sleep 0.1; done`,
        creates: `${gate}2`,
      },
    ]);
    const upload = fleet.packTree(staged);
    await fleet.api.publishTree({ upload, canary: "web-1", force: true });
    await sees(page, "Not given it yet · 1");
    await accessible(page);
    await press(page, "Promote");
    await press(page.getByRole("dialog"), "Promote");
    await sees(page, "Running · 2");
    fleet.scratch.write({ gate2: "" });
    await sees(page, "2 of 2 affected hosts have converged");

    await page.goto("/envoys/web-2/snapshots");
    await page.getByRole("button", { name: "Restore" }).first().click();
    await press(page.getByRole("dialog"), "Restore");
    await sees(page, "is restored");
    assert.equal(fleet.read("web-2", "motd"), "good\n");

    await follow(page, "Audit log");
    await press(page, "Verify the chain");
    await sees(page, "The chain is valid");
    assert.deepEqual(browser.errors, []);
  },
);
