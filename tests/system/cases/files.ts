/** Cases of the contract that work in a folder. Each gives a resource, and how it drifts. */
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { put, sh } from "../scratch_system.ts";

const path = "$HOST/a/b";
const at = (bench, name = "") => bench.at(`a/b${name}`);
const holding = (text, name = "") => (bench) => put(at(bench, name), text);
const remove = (bench) => fs.rmSync(at(bench), { recursive: true, force: true });
const chmod = (mode, name) => (bench) => fs.chmodSync(at(bench, name), mode);
const link = (bench) => sh(`mkdir -p ${bench.at("a")}; ln -sfn elsewhere ${at(bench)}`);
const write = holding("x");

/** `arrange` runs first. For an `absent` resource, so does `drift`. */
const on = (resource, drift, arrange) => ({ resource: { path, ...resource }, drift, arrange });

const BODY = "downloaded\n";
const checksum = createHash("sha256").update(BODY).digest("hex");
const serve = (_bench, stack) => {
  stack.use(
    Deno.serve({ hostname: "127.0.0.1", port: 8001, onListen() {} }, () => new Response(BODY)),
  );
};
const pack = (bench) =>
  sh(`mkdir -p ${bench.path("tree/files/top/d")}; cd ${bench.path("tree/files")}
    echo one >top/d/f; ln -s d/f top/l; tar -czf a.tgz top`);
const commit = (bench) =>
  sh(`git init -q ${bench.path("repo")}; cd ${bench.path("repo")}; echo one >f; git add f
    git -c user.name=a -c user.email=a@localhost commit -qm one`);
const script = (text) => () => put("/usr/local/sbin/mu-script", `#!/bin/sh\n${text}\n`, 0o755);

const CUSTOM = `#!/bin/sh\r
file=$(sed 's/.*"file":"\\([^"]*\\)".*/\\1/')\r
case $1 in\r
  check) [ -f "$file" ] && echo '{"changed": false}' || echo '{"changed": true, "diff": "+made"}' ;;\r
  apply) touch "$file" ;;\r
esac\r\n`;
const archive = { type: "archive", source: "a.tgz", strip_components: 1 };

export const FILE_CASES = [
  on({ type: "file", content: "text", mode: "2755" }, write),
  on({ type: "file", mode: 600 }, chmod(0o666)),
  on({ type: "file", state: "absent" }, write),
  on({ type: "file", content: "text", validate: "grep -q text %s" }, write),
  on(
    { type: "file", content: "a", stream_edit: "/usr/local/sbin/mu-script" },
    write,
    script("tr a b"),
  ),
  on({ type: "directory", mode: "0o1770" }, chmod(0o777)),
  on({ type: "directory", state: "absent" }, holding("x", "/c/d")),
  on({ type: "directory", purge: true }, holding("x", "/c/d")),
  on({ type: "directory", recursive: true, owner: "nobody", file_mode: 600 }, holding("x", "/c/d")),
  on({ type: "symlink", target: "../c" }, link),
  on({ type: "symlink", state: "absent" }, link),
  on({ type: "line", line: "a 1", match: "^a ", create: true }, holding("a 1\na 2\n")),
  on({ type: "line", match: "^x", state: "absent" }, write),
  on({ type: "block", marker: "m", content: "a\nb\n", create: true }, write),
  on(
    { type: "block", marker: "m", state: "absent" },
    holding("# BEGIN muster: m\n# END muster: m"),
  ),
  on({ type: "ini", section: "s", key: "k", value: 1, create: true }, holding("[s]\nk=2\n")),
  on({ type: "ini", key: "k", state: "absent" }, holding("k=2\n")),
  ...["json", "yaml"].flatMap((type) => [
    on({ type, key: "a.b", value: { c: [1, "2"] }, create: true }, holding('{"a": {"b": 1}}')),
    on({ type, key: "a", state: "absent" }, holding('{"a": 1}')),
  ]),
  on({ type: "download", url: "http://127.0.0.1:8001/", checksum, mode: 755 }, write, serve),
  on({ type: "download", state: "absent" }, write),
  on(archive, holding("edited", "/d/f"), pack),
  on({ type: "archive", state: "absent" }, (bench) => bench.one({ path, ...archive }), pack),
  on({ type: "git", repo: "$HOST/../repo" }, holding("edited", "/f"), commit),
  on({ type: "git", state: "absent" }, (bench) => sh(`git init -q ${at(bench)}`)),
  on({ type: "exec", path: undefined, command: `mkdir -p ${path}`, creates: path }, remove),
  {
    resource: { type: "custom", source: "own", params: { file: "$HOST/made" } },
    arrange: (bench) => bench.write({ "tree/files/own": CUSTOM }),
    drift: (bench) => fs.rmSync(bench.at("made")),
  },
];

/** These change nothing themselves. `meet` makes true what they look for. */
export const WATCHING_CASES = [
  { resource: { type: "assert", command: `test -f ${path}` }, meet: write, predicts: "failed" },
  { resource: { type: "wait_for", path, timeout: "20ms" }, meet: write, predicts: "updated" },
];
