import * as fs from "node:fs";
import { dirname } from "node:path";
import { signEnvelope } from "../src/swarm/gitback/envelopes.ts";
import { signingWith } from "../src/swarm/gitback/tokens.ts";
import { Signer } from "../src/lib/signing.ts";
import { openKeys } from "../src/envoy/swarm/user/key_file.ts";
import {
  assert,
  BUILT_MUSTER,
  exits,
  finding,
  lacks,
  run,
  startFleet,
  until,
} from "./support/mod.ts";
import { carryPuddle, GITBACK_ON, PASSPHRASE, person, untilListening } from "./support/swarm.ts";

/** A person with git, whose commands run in `~/notes` once that is there. */
function coder(fleet, hostname, name) {
  const own = person(fleet, hostname, name);
  const env = {
    HOME: own.home,
    MUSTER_STATE_DIR: fleet.envoy(hostname).stateDir,
    PATH: `${dirname(fleet.executables.envoy[0])}:${Deno.env.get("PATH")}`,
  };
  fs.writeFileSync(
    `${own.home}/.gitconfig`,
    "[user]\nname=a\nemail=a@b\n[init]\ndefaultBranch=trunk",
  );
  const repo = `${own.home}/notes`;
  const tries = (line) =>
    run(["git", ...line.split(" ")], { env, cwd: fs.existsSync(repo) ? repo : own.home });
  const git = async (line) => (await exits(tries(line), 0)).stdout.trim();
  const commit = (text) => git(`commit --allow-empty -m ${text}`).then(() => git("rev-parse @"));
  return { ...own, repo, tries, git, commit };
}

Deno.test("gitback", { ignore: lacks("git") || !BUILT_MUSTER }, async (t) => {
  await using fleet = await startFleet({ envoys: ["a", "b", "c"], settings: GITBACK_ON });
  const { api, server } = fleet;
  await untilListening(fleet, 3);
  const [ada, adaOnB] = [coder(fleet, "a", "ada"), coder(fleet, "b", "ada")];
  const bob = coder(fleet, "c", "bob");
  const newPuddle = async (who) =>
    (await exits(who.withPassphrase("puddle init"), 0)).stdout.trim();
  const [, bobsKey] = await Promise.all([newPuddle(ada), newPuddle(bob)]);
  await ada.says("puddle name ada");
  await carryPuddle(ada, "a", adaOnB);
  const untilProject = (what, wanted) =>
    until(what, async () => (await api.gitbackFleet()).projects.find(wanted));
  const restart = async (hostname) => {
    const addressOf = async () =>
      (await api.swarmStatus()).envoys.find((own) => own.hostname === hostname).address;
    const before = await addressOf();
    fleet.envoy(hostname).start();
    await until("it listens anew", async () => await addressOf() !== before);
  };
  let [id, url] = [];

  await t.step("two hosts that purge at once do not each count on the other", async () => {
    const { project_id } = await ada.json("gitback project init pair --scope members-only");
    await adaOnB.says(`gitback project join ${project_id}`);
    await Promise.all([ada, adaOnB].map((who) => who.says("gitback purge --yes")));
    const holds = (name) => fs.existsSync(fleet.envoy(name).path(`swarm/gitback/${project_id}`));
    assert.ok(holds("a") || holds("b"));
  });

  await t.step("a swarm-wide project reaches every host, and only members push", async () => {
    await ada.git("init notes");
    await ada.commit("one");
    await ada.git("tag -a v1 -m v1");
    ({ project_id: id, url } = await ada.json(`gitback project init notes --repo ${ada.repo}`));
    await exits(ada.run("gitback project init notes"), 1, /there is already/);
    await exits(ada.run("gitback project init .notes"), 1, /no leading dot/);
    await untilProject("all have it", (own) => own.current_copies === 3 && own.last_push_at);
    await Promise.all([bob.git("clone gitback://ada/notes"), adaOnB.git(`clone ${url}`)]);
    assert.deepEqual([await bob.git("branch"), await bob.git("tag")], ["* trunk", "v1"]);
    await bob.commit("mine");
    await exits(bob.tries("push"), 128, /not a member of notes/);
    await exits(bob.tries(`ls-remote gitback://${id}/other`), 128, /not called other/);
    await assert.rejects(api.gitbackRoster({ project_id: "0".repeat(64) }), { status: 404 });
  });

  await t.step("an invited member pushes with a locked puddle, by git's own rules", async () => {
    const invitation = await ada.says(
      `gitback project invite no --puddle ${bobsKey} --role member --expires 2d`,
    );
    const join = `gitback project join ${id} --invitation -`;
    await exits(adaOnB.run(join, invitation), 1, /for another puddle/);
    await exits(bob.run(join, "{}"), 1, /not an invitation/);
    await bob.says(join, `\ufeff${invitation.replaceAll("\n", "\r\n")}`);
    await exits(bob.run(`gitback project invite notes --puddle ${id} --role member`), 1, /admin's/);
    await bob.says("puddle lock");
    await exits(bob.tries("push"), 0, /Copied to [ab]/);
    const lost = await bob.git("rev-parse @");
    // A push waits only so long for its second copy.
    for (const name of ["a", "b"]) {
      const ledger = fleet.envoy(name).path(`swarm/gitback/${id}/envelopes.jsonl`);
      await until(`${name} has it`, () => fs.readFileSync(ledger).includes(lost));
    }
    await ada.commit("two");
    await exits(ada.tries("push gitback trunk"), 1, /fetch first/);
    await exits(ada.run(`gitback project push --repo ${ada.repo}`), 1, /fetch first/);
    await ada.git("push --force gitback trunk :v1");
    await ada.git(`fetch gitback ${lost}`);
    assert.equal(await ada.git("log -1 --format=%s FETCH_HEAD"), "mine");
    await exits(server.cli(["swarm", "gitback", "roster", id]), 0, /ada +admin +active[^]*member/);
  });

  await t.step("hosts that push while apart lose nothing, and the user is told", async () => {
    await adaOnB.git("pull");
    await Promise.all(["b", "c"].map((name) => fleet.envoy(name).stop()));
    const left = await ada.commit("left");
    await exits(ada.tries("push gitback trunk"), 0, /no other host has this yet/);
    await fleet.envoy("a").stop();
    await restart("b");
    const right = await adaOnB.commit("right");
    await adaOnB.git("push");
    await restart("a");
    await restart("c");
    await untilProject("they meet", (own) => own.diverged_refs === 1 && own.current_copies === 3);
    await exits(ada.tries("fetch gitback"), 0, /trunk has diverged.*trunk-diverged-[0-9a-f]{8}/);
    const { refs } = await ada.json("gitback project status notes");
    assert.deepEqual(refs.map(({ oid }) => oid).sort(), [left, right].sort());
    await ada.git(`merge ${right} -m both`);
    await ada.git("push gitback trunk");
    await until(
      "the merge reaches b",
      async () => (await adaOnB.json("gitback project list")).projects[0].diverged_refs === 0,
    );
  });

  await t.step("after a rekey the founder re-founds, re-invites, and members rejoin", async () => {
    await exits(ada.run("gitback project re-found notes --force"), 1, /have not rekeyed/);
    await exits(ada.run("gitback project reanchor notes"), 1, /founder of notes already/);
    await exits(ada.withPassphrase("puddle rekey"), 0);
    await exits(ada.run("gitback project re-found notes"), 1, /2 of its 5 steps/);
    await exits(ada.run("gitback project re-invite-all"), 0, /Issued 1 token/);
    await adaOnB.commit("stale");
    await exits(adaOnB.tries("push --force"), 1, /has been retired/);
    const next = await ada.says("gitback project re-found notes --force");
    await exits(ada.tries("push gitback trunk:more"), 1, /closed, and goes on as/);
    await exits(ada.run("gitback project re-invite-all notes"), 0, /Issued 1 token/);
    await exits(ada.run("gitback project re-invite-all"), 0, /Nobody needs/);
    assert.equal(await bob.says("gitback project rejoin notes"), next);
    await until(
      "the name leads to the new key",
      async () => (await api.puddleNames()).names.ada[0].chain.length === 1,
    );
    await bob.git("pull --rebase");
    await bob.commit("again");
    await bob.git("push");
    const { projects: [only, ...more] } = await bob.json("gitback project list");
    assert.deepEqual([only.url, only.supersedes, more], [next, id, []]);
    await exits(bob.run("gitback gc-orphans --yes"), 0, /re-founded[^]*Deleted 1 orphan/);
    assert.equal(fs.existsSync(fleet.envoy("c").path(`swarm/gitback/${id}`)), false);
    id = only.project_id;
  });

  await t.step("a member reanchors; a leave that was cut short is handed in", async () => {
    await exits(bob.withPassphrase("puddle unlock"), 0);
    const own = await bob.says("gitback project reanchor notes");
    await exits(bob.run(`gitback project reanchor ${id}`), 1, /there is already/);
    assert.match(await bob.git(`ls-remote ${own} trunk`), new RegExp(await bob.git("rev-parse @")));

    const ledger = fs.readFileSync(fleet.envoy("c").path(`swarm/gitback/${id}/envelopes.jsonl`));
    const { chain, parents } = JSON.parse(ledger.toString().trim().split("\n").at(-1));
    const puddle = JSON.parse(fs.readFileSync(`${bob.home}/.muster/puddle/puddle.json`));
    const signing = signingWith(new Signer((await openKeys(puddle, PASSPHRASE))[0]));
    const leave = await signEnvelope({ signing, chain }, { kind: "leave" }, {
      parents,
      now: Date.now(),
    });
    fs.mkdirSync(`${bob.home}/.muster/gitback/pending`, { recursive: true });
    fs.writeFileSync(`${bob.home}/.muster/gitback/pending/1.json`, JSON.stringify(leave));
    const { pending_envelopes, projects } = await bob.json("gitback status");
    assert.deepEqual([pending_envelopes, projects.map(({ url }) => url)], [0, [own]]);
    await until(
      "the roster shows it",
      async () => (await api.gitbackRoster({ project_id: id })).members[1].status === "left",
    );
  });

  await t.step("the last copy is not purged, and a contested name is refused", async () => {
    const { project_id } = await bob.json("gitback project init diary --scope members-only");
    await untilProject("it is listed", (own) => own.project_id === project_id);
    assert.match((await finding(fleet, "gitback")).message, /only one host.*diary/);
    await exits(bob.run("gitback project leave diary --purge"), 2, /--yes/);
    await exits(bob.run("gitback project leave diary --purge --yes"), 0, /copy of diary stays/);
    await exits(bob.run("gitback gc-orphans"), 0, /diary.*no other host/);
    await bob.says("gitback purge --yes");
    assert.deepEqual((await bob.json("gitback project list")).projects, []);

    await bob.says("puddle name ada --force");
    await until("it is contested", async () => (await api.puddleNames()).names.ada.length === 2);
    await exits(ada.tries("ls-remote gitback://ada/notes"), 128, /2 puddles claim the name/);
  });
});
