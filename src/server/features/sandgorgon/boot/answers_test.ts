import assert from "node:assert/strict";
import { parse } from "yaml";
import { answersFor, ownAutoinstall } from "./answers.ts";

const answers = (kind, own = "") =>
  answersFor({ kind, mirror: "http://mirror:81/os", answers: own }, {
    hostname: "web-7.fra",
    disk: "/dev/sdb",
  }, "http://m/s?token=T");

Deno.test("an image's preseed lines come after ours, and its last command before the enrolment", () => {
  const text = answers(
    "preseed",
    "d-i time/zone string Europe/Berlin\r\nd-i preseed/late_command string a; \\\r\n  b;",
  );
  assert.match(text, /mirror\/http\/hostname string mirror:81\n.*directory string \/os/);
  assert.match(text, /Etc\/UTC.*readlink -f \/dev\/sdb.*Europe\/Berlin/s);
  assert.match(
    text.match(/late_command.*/g).join("\n"),
    /^late_command string a; +b; in-target .*token=T.*$/,
  );
});

Deno.test("autoinstall takes an image's keys, and still enrols", () => {
  const text = answers(
    "autoinstall",
    "autoinstall:\n  packages: [vim]\n  late-commands: [own]\n  ssh: {allow-pw: true}",
  );
  assert.match(text, /^#cloud-config\n/);
  const { ssh, packages, storage, "late-commands": late } = parse(text).autoinstall;
  assert.deepEqual([ssh, storage.layout.match], [{ "install-server": true, "allow-pw": true }, {
    path: "/dev/sdb",
  }]);
  assert.ok(packages.includes("vim") && packages.includes("curl"));
  assert.match(late.join("\n"), /^own\ncurtin in-target .*token=T/);
  assert.throws(() => ownAutoinstall("- a"), { status: 400 });
  assert.throws(() => ownAutoinstall("a: [b"), { status: 400 });
});

Deno.test("kickstart clears one disk only, and leaves out what an image says itself", () => {
  assert.match(
    answers("kickstart"),
    /ignoredisk --only-use=\/dev\/sdb.*clearpart --all.*%post --erroronfail\n.*token=T/s,
  );
  const own = answers("kickstart", "lang de_DE\npart / --grow");
  assert.doesNotMatch(own, /en_US|autopart/);
  assert.match(own, /ignoredisk --only-use=\/dev\/sdb/);
});
