import * as fs from "node:fs";
import { Workbench } from "../../../tests/support/local_run.ts";
import {
  assert,
  defaultExecutables,
  exits,
  isRoot,
  lacksNamespaces,
  run,
  UNSHARE,
  until,
} from "../../../tests/support/mod.ts";
import { picture } from "../../../tests/support/resource_contract.ts";
import { RESOURCE_TYPES } from "../../policy/resources/mod.ts";
import { settledStamp } from "./fs/content.ts";
import { Folders } from "./fs/folders.ts";
import { providerOf } from "./mod.ts";

const modeOf = (path) => fs.lstatSync(path).mode & 0o7777;

Deno.test("every type in the language has a provider", async () => {
  for (const [name, type] of RESOURCE_TYPES) assert.equal((await providerOf(name)).type, type);
});

Deno.test("any type gives up at its timeout, and tries again as often as it is told", async () => {
  using bench = new Workbench();
  const file = { type: "file", path: "$HOST/f", content: "x", retry_delay: "1ms" };
  const slow = await bench.one({
    ...file,
    validate: "sleep 600 # %s",
    timeout: "50ms",
    retries: 1,
  });
  assert.equal(slow.error, "timed out after 50ms (tried 2 times)");
  assert.deepEqual(fs.readdirSync(bench.at("")), []);

  const third = { ...file, validate: "echo >>$HOST/n; test $(wc -l <$HOST/n) = 3 # %s" };
  assert.equal((await bench.one({ ...third, retries: 5, timeout: "1h" })).action, "created");
  assert.equal(bench.read("host", "n"), "\n\n\n");
});

Deno.test("what is in a resource's way is never destroyed", async () => {
  using bench = new Workbench();
  bench.write({ "host/folder/keep": "mine", "host/file": "mine" });
  for (
    const resource of [
      { type: "file", path: "$HOST/folder", content: "x" },
      { type: "file", path: "$HOST/folder", state: "absent" },
      { type: "symlink", path: "$HOST/folder", target: "x" },
      { type: "symlink", path: "$HOST/file", state: "absent" },
      { type: "directory", path: "$HOST/file" },
    ]
  ) assert.match((await bench.one(resource)).error, /is left alone/);

  const vars = { empty: "", nested: "{{ vars.empty }}/" };
  for (const path of ["$HOST/folder/{{ vars.empty }}", "$HOST/folder{{ vars.nested }}"]) {
    assert.match(
      (await bench.one({ type: "directory", path, state: "absent" }, { vars })).error,
      /came out empty/,
    );
  }
  assert.equal(bench.read("host/folder/keep"), "mine");
  await bench.one({ type: "symlink", path: "$HOST/file", target: "x" });
  assert.equal(
    bench.read(
      "host",
      fs.readdirSync(bench.at("")).find((name) => name.startsWith(".file.muster-saved")),
    ),
    "mine",
  );
});

Deno.test("a file keeps the owner and mode that are not declared, but never gains setuid", {
  ignore: !isRoot,
}, async () => {
  using bench = new Workbench();
  bench.write({ "host/f": "old" });
  fs.chownSync(bench.at("f"), 4001, 4002);
  fs.chmodSync(bench.at("f"), 0o4750);
  const facts =
    () => [fs.statSync(bench.at("f")).uid, fs.statSync(bench.at("f")).gid, modeOf(bench.at("f"))];
  await bench.one({ type: "file", path: "$HOST/f", content: "new" });
  assert.deepEqual(facts(), [4001, 4002, 0o4750]);
  await bench.one({ type: "file", path: "$HOST/f", owner: "root", group: 0 });
  assert.deepEqual(facts(), [0, 0, 0o750]);
  assert.match(
    (await bench.one({ type: "file", path: "$HOST/f", owner: "no-such" })).error,
    /no user "no-such"/,
  );
});

Deno.test("root follows no link that a user controls", { ignore: !isRoot }, async () => {
  using bench = new Workbench();
  bench.write({ "host/etc/shadow": "secret", "host/home/real/.keep": "" });
  for (const folder of ["home", "home/real"]) fs.chownSync(bench.at(folder), 4001, 4001);
  fs.symlinkSync("../etc", bench.at("home/dir"));
  fs.symlinkSync("../etc/shadow", bench.at("home/file"));
  fs.linkSync(bench.at("etc/shadow"), bench.at("home/hard"));
  const before = picture(bench.at("etc"));

  for (
    const resource of [
      { type: "file", path: "$HOST/home/dir/shadow", content: "x" },
      { type: "file", path: "$HOST/home/dir/shadow", state: "absent" },
      { type: "directory", path: "$HOST/home/dir", owner: 4001 },
    ]
  ) assert.match((await bench.one(resource)).error, /link that an unprivileged user controls/);
  assert.match(
    (await bench.one({ type: "file", path: "$HOST/home/hard", owner: 4001 })).error,
    /hard links/,
  );
  const replaced = await bench.one({ type: "file", path: "$HOST/home/file", content: "x" });
  assert.ok(replaced.changed && !replaced.diff.includes("secret"));

  // The user swaps the folder for a link between the check and the change.
  const mayChange = () => {
    fs.renameSync(bench.at("home/real"), bench.at("home/moved"));
    fs.symlinkSync("../etc", bench.at("home/real"));
    return true;
  };
  await bench.one({ type: "file", path: "$HOST/home/real/shadow", content: "x" }, { mayChange });
  assert.equal(bench.read("host/home/moved/shadow"), "x");
  assert.deepEqual(picture(bench.at("etc")), before);

  fs.symlinkSync("etc", bench.at("roots-link"));
  assert.equal(
    (await bench.one({ type: "file", path: "$HOST/roots-link/new", content: "x" })).action,
    "created",
  );
});

Deno.test("a full disk leaves the old content whole", { ignore: lacksNamespaces }, async () => {
  using bench = new Workbench();
  const crate = { resources: [{ name: "f", type: "file", path: bench.at("f"), source: "big" }] };
  bench.write({
    "c.yaml": JSON.stringify(crate),
    "files/big": "x".repeat(200_000),
    "host/.keep": "",
  });
  const script =
    'mount -t tmpfs -o size=64k none host && echo old >host/f && { "$@" apply c.yaml; ls -A host; cat host/f; }';
  const { stdout } = await exits(
    run([...UNSHARE, "sh", "-c", script, "-", ...defaultExecutables().envoy], { cwd: bench.root }),
    0,
  );
  assert.match(stdout, /(ENOSPC|[Nn]o space).*\nf\nold\n$/s);
});

Deno.test("a command obeys its guards, and a substituted value stays one word", async () => {
  using bench = new Workbench();
  const exec = (more, options) => bench.one({ type: "exec", command: "true", ...more }, options);
  assert.equal((await exec({ unless: "true" })).action, "noop");
  assert.equal((await exec({ only_if: "false" })).action, "noop");
  assert.equal((await exec({ only_if: "true", unless: "false" })).action, "updated");
  assert.equal(
    (await exec({ command: "echo $A $PWD; cat", env: { A: 1.5 }, cwd: "$HOST" })).output,
    `1.5 ${bench.at("")}`,
  );
  assert.equal((await exec({ command: "echo secret", sensitive: true })).output, undefined);

  bench.traits = { evil: "a b'; touch pwned; '$(touch pwned) {{ hostname }}" };
  const { output } = await exec({
    command: "printf '<%s>' {{ traits.evil }} {{ vars.two | unquoted }}",
    cwd: "$HOST",
  }, { vars: { two: "c d" } });
  assert.equal(output, `<${bench.traits.evil}><c><d>`);
});

Deno.test("a timeout ends a command's children too, and a flood of output is cut", async () => {
  using bench = new Workbench();
  const slow = await bench.one({
    type: "exec",
    command: "sleep 600 & echo $!; wait",
    timeout: "1s",
  });
  assert.match(slow.error, /timed out after 1s/);
  const state = () =>
    fs.existsSync(`/proc/${slow.output}`)
      ? fs.readFileSync(`/proc/${slow.output}/stat`, "utf8")
      : " Z ";
  await until("the child has ended", () => state().includes(" Z "));
  const { output } = await bench.one({
    type: "exec",
    command: "echo head; yes | head -c 20000000; echo tail",
  });
  assert.ok(output.length < 17_000);
  assert.match(output, /^head\n.*cut \.\.\.\].*tail$/s);
});

Deno.test("a name, schedule or key that a system program would misread is refused", async () => {
  using bench = new Workbench();
  const job = { type: "cron", job: "j", schedule: "@daily", command: "true" };
  for (
    const [resource, message] of [
      [{ type: "package", package: ["a", "--purge"] }, /name of a package/],
      [{ type: "package", package: "a-" }, /name of a package/],
      [{ type: "package", package: ["a", "b"], version: 1 }, /single package/],
      [{ type: "package" }, /"package"/],
      [{ type: "service", service: "../x" }, /name of a service/],
      [{ type: "user", user: "-o" }, /must be a name/],
      [
        { type: "authorized_key", user: "a", key: "ssh-rsa AAAAa\nssh-rsa AAAAb" },
        /one public key/,
      ],
      [{ ...job, schedule: "60 * * * *" }, /five cron fields/],
      [{ ...job, schedule: "* * * *" }, /five cron fields/],
      [{ ...job, job: "a.b" }, /letters, digits/],
      [{ ...job, command: "a\nb" }, /one line/],
      [{ type: "line", path: "/f", line: "a", match: "(" }, /regular expression/],
      [{ type: "line", path: "/f", state: "absent" }, /"line" is required/],
      [{ type: "file", path: "/f", validate: "nginx -t" }, /must have %s/],
    ]
  ) {
    await assert.rejects(bench.one(resource, { dryRun: true }), (error) => {
      assert.match(error.message + JSON.stringify(error), message);
      return true;
    });
  }
});

Deno.test("an edit that keeps a file's size and time is still found by a plan that ran before", async () => {
  using bench = new Workbench();
  const resource = { name: "f", type: "file", path: "$HOST/f", content: "right" };
  const hide = () => fs.utimesSync(bench.at("f"), 1, 1);
  await bench.run([resource]);
  hide();
  await until("the file has settled", () => settledStamp(fs.statSync(bench.at("f"))));
  const { check } = await providerOf("file");
  const attributes = { ...resource, path: bench.at("f") };
  using folders = new Folders();
  assert.equal(await check(attributes, { folders }), undefined);
  fs.writeFileSync(bench.at("f"), "wrong");
  hide();
  assert.match((await check(attributes, { folders })).summary, /content/);
});

Deno.test("a dry run fails for what is missing, unless an earlier change may bring it", async () => {
  using bench = new Workbench();
  const edit = { name: "e", type: "line", path: "$HOST/f", line: "x" };
  const file = { name: "f", type: "file", path: "$HOST/f" };
  assert.equal(await bench.actions([edit], { dryRun: true }), "e:failed");
  assert.equal(await bench.actions([file, edit], { dryRun: true }), "f:created e:created");
  assert.equal(await bench.actions([{ ...file, path: "$HOST/g" }, edit]), "f:created e:failed");
  const nobody = "muster-nobody";
  const download = { url: "http://127.0.0.1:1/", checksum: "0".repeat(64) };
  for (
    const lacking of [
      { type: "archive", path: "$HOST/a", file: "$HOST/none.tar" },
      { type: "download", path: "$HOST/d", owner: nobody, ...download },
      { type: "git", path: "$HOST/r", repo: "file:///none", user: nobody },
    ]
  ) {
    const dry = (...before) =>
      bench.actions([...before, { name: "x", ...lacking }], { dryRun: true });
    assert.equal(await dry(), "x:failed", lacking.type);
    assert.equal(await dry(file), "f:created x:created", lacking.type);
  }
});
