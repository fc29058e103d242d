import * as fs from "node:fs";
import { Workbench } from "../support/local_run.ts";
import { assert } from "../support/mod.ts";
import { put, read, sh } from "./scratch_system.ts";

const HOME = "/var/mu-home";
const KEYS = `${HOME}/.ssh/authorized_keys`;
const JOB = "/etc/cron.d/muster-j";
const KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI+/x";
const user = { type: "user", user: "mu", home: HOME };
const key = { type: "authorized_key", user: "mu", key: `${KEY} new` };
const job = { type: "cron", job: "j", schedule: "*/5 0-6 * * Mon", command: "date +%F +\\%T" };

Deno.test("a new user gets a group, a key and a job in one run, as a dry run predicts", async () => {
  using bench = new Workbench();
  fs.mkdirSync("/etc/cron.d", { recursive: true });
  const resources = [
    { name: "g", type: "group", group: "mu" },
    { name: "u", ...user, uid: 4200, groups: ["users"] },
    { name: "k", ...key },
    { name: "j", ...job, user: "mu", env: { MAILTO: "", A: "b c" } },
    { name: "s", type: "sudoers", rule: "j", user: "mu" },
  ];
  const created = "g:created u:created k:created j:created s:created";
  assert.equal(await bench.actions(resources, { dryRun: true }), created);
  assert.match((await bench.one(key)).error, /no user "mu"/);
  assert.match((await bench.one(resources[3])).error, /no user "mu"/);
  assert.equal(await bench.actions(resources), created);
  assert.match(await sh(`stat -c '%U:%G %a' ${HOME}/.ssh ${KEYS}`), /^mu:mu 700\nmu:mu 600/);
  assert.equal(
    read(JOB),
    '# Managed by Muster.\nMAILTO=""\nA=b c\n*/5 0-6 * * mon mu date +\\%F +\\%T\n',
  );

  await bench.one({ ...user, groups: ["adm"] });
  assert.equal((await sh("id -Gn mu")).trim(), "mu adm users");
  const leaving = { ...user, not_groups: ["adm", "missing"] };
  assert.equal((await bench.one(leaving)).summary, "mu: leaves adm");
  assert.equal((await sh("id -Gn mu")).trim(), "mu users");
  assert.equal((await bench.one(leaving)).action, "noop");
  await assert.rejects(bench.one({ ...leaving, groups: "adm" }), /"adm" is in "groups" too/);

  const others = `# ${KEY}\nssh-rsa AAAAother ${KEY}\n`;
  put(KEYS, `${others}command="a \\" b",no-pty ${KEY} old\n`);
  await bench.one(key);
  assert.equal(read(KEYS), `${others}${KEY} new\n`);

  await sh(`rm -r ${HOME}/.ssh; ln -s /etc ${HOME}/.ssh`);
  assert.match((await bench.one(key)).error, /link that an unprivileged user controls/);

  await bench.one({ ...user, state: "absent" });
  assert.ok(fs.existsSync(HOME), "a home stays unless its removal is asked for");
  await bench.one({ ...user, uid: 4200 });
  await bench.one({ ...user, state: "absent", remove_home: true });
  assert.ok(!fs.existsSync(HOME));
});

Deno.test("present undoes a lock of ours exactly, and no other", async () => {
  using bench = new Workbench();
  const shadow = () => /^mu:.*/m.exec(read("/etc/shadow"))[0];
  const locked = { ...user, state: "locked" };
  assert.equal((await bench.one(locked)).action, "noop", "a missing user is not made");
  await bench.one(user);
  for (const change of ["-c none", "-p '$6$x' -e 2099-01-01", "-L"]) {
    await sh(`usermod ${change} mu`);
    const before = shadow();
    assert.equal((await bench.one(locked)).summary, "mu: locks");
    assert.match(shadow(), /^mu:!.*:1:$/);
    assert.match(await sh("su mu -c true 2>&1 || true"), /expired/);
    assert.equal((await bench.one(user)).summary, "mu: unlocks");
    assert.equal(shadow(), before);
  }
  await sh("usermod -L -e 1 mu");
  assert.equal((await bench.one(user)).action, "noop");
  assert.match((await bench.one({ ...locked, user: "root" })).error, /never/);
  await sh("userdel -r mu");
});

Deno.test("an exclusive list is the whole file, and an empty one empties it", async () => {
  using bench = new Workbench();
  const only = (keys) => ({ type: "authorized_key", user: "mu", keys, exclusive: true });
  assert.equal((await bench.one(only([]))).action, "noop");
  await bench.one(user);
  assert.equal((await bench.one(only([]))).action, "noop");
  await bench.one(key);
  await bench.one(only(["ssh-rsa AAAAb", "ssh-rsa AAAAa"]));
  assert.equal(read(KEYS), "ssh-rsa AAAAb\nssh-rsa AAAAa\n");
  await bench.one(only([]));
  assert.equal(read(KEYS), "");
  await sh("userdel -r mu");
});

Deno.test("the real sudo obeys a rule, and one that visudo refuses changes nothing", async () => {
  using bench = new Workbench();
  await sh("useradd -M m.u");
  const rule = { type: "sudoers", rule: "m.u" };
  const may = (command) => sh(`sudo -l -U m.u ${command} >/dev/null 2>&1 && echo yes || echo no`);
  for (const who of [{ user: "m.u" }, { group: "m.u", run_as: "root" }]) {
    await bench.one({ ...rule, ...who, commands: ["/bin/echo a,b=c:d #e"], nopasswd: true });
    assert.match(await may("/bin/echo 'a,b=c:d #e'"), /yes/);
    assert.match(await may("/bin/echo a,b=c:d"), /no/);
  }
  const refused = await bench.one({ ...rule, content: "m.u ALL=(" });
  assert.match(refused.output, /syntax error/);
  assert.match(await may("/bin/echo 'a,b=c:d #e'"), /yes/);
  await bench.one({ ...rule, state: "absent" });
  assert.match(await may("/bin/echo 'a,b=c:d #e'"), /no/);
  await sh("userdel m.u");
});

Deno.test("a checkout and an archive belong to a user whom the same run makes", async () => {
  using bench = new Workbench();
  await sh(`git init -q /var/repo; cd /var/repo; touch f; git add f; tar -cf /var/f.tar f
    git -c user.name=a -c user.email=a@localhost commit -qm one; chown -R 4200 .`);
  const resources = [
    { name: "u", ...user, uid: 4200 },
    { name: "d", type: "directory", path: `${HOME}/d`, owner: "mu" },
    { name: "g", type: "git", path: `${HOME}/d/app`, repo: "/var/repo", user: "mu" },
    { name: "a", type: "archive", path: `${HOME}/d/lib`, file: "/var/f.tar", owner: "mu" },
  ];
  for (const dryRun of [true, false]) {
    assert.equal(
      await bench.actions(resources, { dryRun }),
      "u:created d:created g:created a:created",
    );
  }
  assert.equal(await bench.actions(resources), "u:noop d:noop g:noop a:noop");
  assert.match((await bench.one({ ...resources[2], user: undefined })).error, /Give a "user"/);
  assert.equal(await sh(`find ${HOME} ! -user mu ! -name '.muster-archive-*'`), "");
});

Deno.test("a dry run fails for a missing user or group, unless a change may bring it", async () => {
  using bench = new Workbench();
  const earlier = { name: "f", type: "file", path: "$HOST/f" };
  for (
    const lacking of [
      { type: "cron", job: "none", schedule: "@daily", command: "true", user: "mu-none" },
      { type: "authorized_key", user: "mu-none", key: "ssh-ed25519 AAAAnone" },
      { type: "user", user: "mu-none", groups: ["mu-none"] },
    ]
  ) {
    const own = { name: "x", ...lacking };
    assert.equal(await bench.actions([own], { dryRun: true }), "x:failed", own.type);
    assert.equal(await bench.actions([own]), "x:failed", own.type);
    assert.equal(await bench.actions([earlier, own], { dryRun: true }), "f:created x:created");
  }
});
