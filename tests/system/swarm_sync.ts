import * as fs from "node:fs";
import { assert, defaultExecutables, exits, run, startFleet, until } from "../support/mod.ts";
import { filesWith } from "../support/folders.ts";
import { EVERYTHING_ON, PASSPHRASE, untilListening } from "../support/swarm.ts";
import { sh } from "./scratch_system.ts";

/** The envoys share one system, so a person has another account for each of their hosts. */
const ACCOUNTS = { a: ["ada"], b: ["bob"], c: ["ada2", "eve"] };
const FLAGS = "puddle: true\ngitback: true\nlongdrawer: true\nlockbox: true";

function account(fleet, hostname, user) {
  const { stateDir } = fleet.envoy(hostname);
  const as = ["setpriv", "--reuid", user, "--regid", user, "--clear-groups", "--reset-env"];
  const tries = (line, stdin) =>
    run([...as, "sh", "-ec", `cd; export MUSTER_STATE_DIR=${stateDir}; ${line}`], {
      cwd: "/",
      stdin,
    });
  const says = async (line, stdin) => (await exits(tries(line, stdin), 0)).stdout.trim();
  return { home: `/var/homes/${user}`, tries, says };
}

Deno.test("people's work follows them between hosts", async (t) => {
  const program = "/usr/local/bin/muster-envoy";
  fs.copyFileSync(defaultExecutables().envoy[0], program);
  const users = Object.values(ACCOUNTS).flat();
  await sh(`mkdir -p /var/homes; git config --system user.name a; git config --system user.email a@b
    for user in ${users.join(" ")}; do useradd -m -d /var/homes/$user $user; done`);
  const envoys = Object.entries(ACCOUNTS).map(([match, usercrates]) => ({ match, usercrates }));
  const tree = {
    "hosts/all.yaml": JSON.stringify({ envoys }),
    ...Object.fromEntries(users.map((user) => [`usercrates/${user}.yaml`, FLAGS])),
  };
  await using fleet = await startFleet({
    envoys: Object.keys(ACCOUNTS),
    executables: { ...defaultExecutables(), envoy: [program] },
    settings: EVERYTHING_ON,
    tree,
  });
  fs.chmodSync(fleet.scratch.root, 0o755);
  await untilListening(fleet, 3);
  const [ada, bob, adaOnC, eve] = await Promise.all(
    Object.entries(ACCOUNTS).flatMap(([hostname, names]) =>
      names.map(async (user) => {
        const door = `${fleet.envoy(hostname).stateDir}.run/${(await sh(`id -u ${user}`)).trim()}`;
        await until(`${user} has a door`, () => fs.existsSync(`${door}.sock`));
        return account(fleet, hostname, user);
      })
    ),
  );
  const [, bobsKey] = await Promise.all(
    [ada, bob, eve].map((who) =>
      who.says("muster-envoy puddle init --passphrase-stdin", PASSPHRASE)
    ),
  );
  const code = await ada.says("muster-envoy puddle name ada; muster-envoy puddle pair");
  await adaOnC.says(
    `muster-envoy puddle join --from a --code=${code} --passphrase-stdin`,
    PASSPHRASE,
  );
  const project = "muster-envoy gitback project";
  const commit = (text) => `echo ${text} >file; git add file; git commit -qm ${text}`;

  await t.step("a members-only project is kept from others, and from the revoked", async () => {
    const url = await ada.says(
      `git init -q plans; cd plans; ${commit("one")}; ${project} init plans --scope members-only`,
    );
    const id = url.split("/")[2];
    await exits(bob.tries(`git clone ${url}`), 128, /for its members/);
    assert.equal(fs.existsSync(fleet.envoy("b").path(`swarm/gitback/${id}`)), false);
    await adaOnC.says("git clone gitback://ada/plans");
    await exits(eve.tries(`git clone ${url}`), 128, /for its members/);
    await exits(eve.tries(`ls ${fleet.envoy("c").path("swarm/gitback")}`), 2, /denied/);
    await exits(eve.tries("muster-envoy gitback gc-orphans"), 1, /only root/);

    await ada.says(`${project} invite plans --puddle ${bobsKey} --role member`);
    await bob.says(`git clone ${url}; cd plans; ${commit("two")}; git push`);
    const { members } = JSON.parse(await ada.says(`${project} status plans --json`));
    await ada.says(`${project} revoke plans --token-id ${members[1].token_id} --reason gone`);
    await exits(bob.tries(`cd plans; ${commit("three")}; git push`), 128, /has been revoked/);
    assert.equal(await adaOnC.says("cd plans; git pull -q; cat file"), "two");
    await exits(
      ada.tries(`cd plans; git pull -q gitback HEAD; ${commit("four")}; git push gitback HEAD`),
      0,
      /Copied to c\./,
    );

    const pending = `${ada.home}/.muster/gitback/pending`;
    const ledger = fleet.envoy("a").path(`swarm/gitback/${id}/envelopes.jsonl`);
    await ada.says(
      `cat >${pending}/1; mv ${pending}/1 ${pending}/1.json`,
      await sh(`grep '"revoke"' ${ledger}`),
    );
    // A new policy has the envoy look now, and not within the minute.
    await fleet.publish({ ...tree, "usercrates/ada.yaml": `${FLAGS}\npoolq: true` });
    await until("the envoy has swept it up", () => fs.readdirSync(pending).length === 0);
    await until(
      "her door is open again",
      async () => (await ada.tries(`${project} list`)).code === 0,
    );
  });

  await t.step("folders are written as their owner, for their puddle alone", async () => {
    await ada.says("muster-envoy longdrawer status; echo hello >longdrawer/note");
    await ada.says(
      `muster-envoy lockbox unlock --passphrase-stdin
      echo SECRET >lockbox/SECRET; muster-envoy lockbox lock`,
      PASSPHRASE,
    );
    await until("it arrives", () => fs.existsSync(`${adaOnC.home}/longdrawer/note`));
    await until("so does the item", () => fs.globSync(`${adaOnC.home}/.muster/lockbox/vault/*`)[0]);
    for (const folder of ["longdrawer", ".muster"]) {
      assert.equal(await sh(`find ${adaOnC.home}/${folder} ! -user ada2`), "");
    }
    assert.deepEqual(filesWith(`${adaOnC.home}/.muster`, "SECRET"), []);
    assert.equal(await eve.says("muster-envoy longdrawer status >/dev/null; ls longdrawer"), "");
    await exits(eve.tries(`ls ${adaOnC.home}/longdrawer`), 2, /denied/);

    await sh(`mv ${adaOnC.home}/longdrawer /var/disk; mkdir ${adaOnC.home}/longdrawer`);
    const stateOf = async () =>
      JSON.parse(await adaOnC.says("muster-envoy longdrawer status --json"));
    await until("it counts as unmounted", async () => (await stateOf()).state === "missing");
    await ada.says("echo meanwhile >>longdrawer/note");
    await sh(`mount --bind /var/disk ${adaOnC.home}/longdrawer`);
    await until(
      "it goes on",
      () => fs.readFileSync("/var/disk/note", "utf8") === "hello\nmeanwhile\n",
    );
  });

  await t.step("what was pushed on a host that is destroyed is cloned on another", async () => {
    const url = await ada.says(`git init -q site; cd site; ${commit("one")}; ${project} init site`);
    await ada.says(`cd site; head -c 3000000 /dev/urandom >big; git add big; ${commit("two")}
      git push gitback HEAD`);
    const digest = await ada.says("sha256sum <site/big");
    await Promise.all([fleet.envoy("a").stop("SIGKILL"), fleet.server.stop()]);
    await sh(`rm -rf ${fleet.envoy("a").stateDir} ${ada.home}/site`);
    assert.equal(await bob.says(`git clone -q ${url}; sha256sum <site/big`), digest);
    const bare = fleet.envoy("c").path(`swarm/gitback/${url.split("/")[2]}/repo.git`);
    assert.equal(await sh(`git --git-dir ${bare} log --format=%s`), "two\none\n");
  });
});
