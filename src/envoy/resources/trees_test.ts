import * as fs from "node:fs";
import JSZip from "jszip";
import { Workbench } from "../../../tests/support/local_run.ts";
import { assert, isRoot, lacks, run, succeeding } from "../../../tests/support/mod.ts";
import { sha256 } from "../../lib/digest.ts";

const sh = (bench, script) => succeeding(run(["sh", "-ec", `cd ${bench.root}; ${script}`]));
const names = (folder) =>
  fs.readdirSync(folder, { recursive: true }).filter((name) => !name.startsWith(".")).sort().join(
    " ",
  );

Deno.test("a purge spares what any configcrate manages, and what it cannot be sure of", async () => {
  using bench = new Workbench();
  await sh(
    bench,
    `mkdir -p host/d/sub host/d/own host/d/junk/deep host/d/k host/out; cd host; ln -s d alias
    mkdir d/data; touch d/data/db; ln -s d/data linked
    touch d/a d/edited d/sub/b d/sub/c d/own/x d/k/y.local d/k/z out/safe; ln -s ../out d/link`,
  );
  const purge = {
    name: "p",
    type: "directory",
    path: "$HOST/d",
    purge: true,
    keep: ["**/*.local"],
  };
  const file = (name, path) => ({ name, type: "file", path });
  const others = [
    file("b", "$HOST/alias/sub/b"),
    { name: "own", type: "directory", path: "$HOST/d/own" },
    { name: "linked", type: "directory", path: "$HOST/linked" },
    { name: "l", type: "line", path: "$HOST/d/edited", line: "x" },
  ];
  const unclear = await bench.run({ one: [purge], two: [file("u", "$HOST/d/{{ traits.none }}")] });
  assert.match(unclear[0].error, /two\/u could not be rendered/);
  const empty = await bench.one({ ...purge, path: "$HOST/d/{{ vars.name }}" }, {
    vars: { name: "" },
  });
  assert.match(empty.error, /came out empty/);

  await bench.run({
    one: [purge],
    two: others,
    three: [file("u", "/elsewhere/{{ traits.none }}")],
  });
  assert.equal(names(bench.at("d")), "data data/db edited k k/y.local own own/x sub sub/b");
  assert.equal(names(bench.at("out")), "safe");
});

Deno.test(
  "recursive owners follow no link, and yield to other resources",
  { ignore: !isRoot },
  async () => {
    using bench = new Workbench();
    await sh(bench, "mkdir -p host/d/s; cd host; touch out d/s/f d/own; ln -s ../out d/link");
    const resources = [
      {
        name: "d",
        type: "directory",
        path: "$HOST/d",
        recursive: true,
        owner: 4321,
        mode: 750,
        file_mode: 640,
      },
      { name: "f", type: "file", path: "$HOST/d/own", owner: 0, mode: 600 },
    ];
    await bench.run(resources);
    assert.equal(await bench.actions(resources), "d:noop f:noop");
    assert.equal(
      await sh(bench, "cd host; stat -c '%u %a' d/s d/s/f d/own; stat -c %u out"),
      "4321 750\n4321 640\n0 600\n0\n",
    );
  },
);

Deno.test("a download is used only with its digest, and its secrets stay its own", async () => {
  using bench = new Workbench();
  const seen = [];
  const listen = (answer) =>
    Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
      seen.push(request.headers.get("x-token"));
      return answer(request);
    });
  await using mirror = listen(() => new Response("new"));
  await using site = listen(({ url }) =>
    url.includes("none")
      ? new Response("", { status: 404 })
      : Response.redirect(`http://127.0.0.1:${mirror.addr.port}`)
  );
  const url = `http://127.0.0.1:${site.addr.port}/f?key=secret`;
  const download = {
    type: "download",
    path: "$HOST/f",
    url,
    checksum: sha256("new"),
    headers: { "X-Token": "t" },
  };
  bench.write({ "host/f": "old" });
  await bench.one(download, { dryRun: true });
  assert.match(
    (await bench.one({ ...download, checksum: sha256("other") })).error,
    /\/f has the sha256 /,
  );
  assert.deepEqual(seen, ["t", null]);
  assert.match(
    (await bench.one({ ...download, url: `${url}none` })).error,
    /\/f: it answered 404$/,
  );
  assert.deepEqual([fs.readdirSync(bench.at("")), bench.read("host", "f")], [["f"], "old"]);
  await bench.one(download);
  assert.equal(bench.read("host", "f"), "new");
});

Deno.test("a newer archive takes away the older one's files, and nothing else", {
  ignore: lacks("tar", "unzip"),
}, async () => {
  using bench = new Workbench();
  await sh(
    bench,
    `mkdir -p v1/old host/app tree/files; touch v1/old/f v1/kind v1/conf host/app/mine
    chmod 4777 v1/kind; tar -cf tree/files/v1 -C v1 .; echo junk >tree/files/junk
    tar -cPf tree/files/out --transform 's,^,../../,' v1/conf`,
  );
  const zip = new JSZip().file("kind/f", "2").file("conf", "theirs");
  bench.write({ "tree/files/v2": await zip.generateAsync({ type: "uint8array" }) });
  const unpack = (source) =>
    bench.actions([
      { name: "a", type: "archive", path: "$HOST/app", source },
      { name: "c", type: "file", path: "$HOST/app/conf", content: "ours" },
    ]);
  await unpack("v1");
  assert.equal(fs.statSync(bench.at("app/kind")).mode & 0o7777, 0o775);
  for (const bad of ["junk", "out"]) assert.equal(await unpack(bad), "a:failed c:skipped");
  assert.equal(names(bench.at("app")), "conf kind mine old old/f");
  assert.equal(await unpack("v2"), "a:updated c:noop");
  assert.equal(await unpack("v2"), "a:noop c:noop");
  assert.equal(names(bench.at("app")), "conf kind kind/f mine");
  assert.deepEqual(fs.readdirSync(bench.at("")), ["app"]);
});

Deno.test(
  "a checkout follows its ref, and loses nobody's work",
  { ignore: lacks("git") },
  async () => {
    using bench = new Workbench();
    const git = "git -c user.name=a -c user.email=a@localhost";
    const commit = (text) =>
      sh(bench, `cd repo; echo ${text} >f; git add f; ${git} commit -qm ${text}`);
    await sh(bench, "git init -qb main repo");
    await commit("one");
    const first = (await sh(bench, `cd repo; ${git} tag -am v1 v1; git rev-parse HEAD`)).trim();
    const checkout = {
      type: "git",
      path: "$HOST/c",
      repo: `file://${bench.path("repo")}`,
      ref: "main",
    };
    const holds = async (more, text) => {
      assert.equal((await bench.one({ ...checkout, ...more })).error, undefined);
      assert.equal(bench.read("host", "c", "f"), `${text}\n`);
      assert.equal((await bench.one({ ...checkout, ...more })).action, "noop");
    };
    await holds({ depth: 1 }, "one");
    await commit("two");
    await holds({}, "one");
    bench.write({ "host/c/f": "by hand\n" });
    await holds({ refresh: "1ms" }, "two");
    assert.match(await sh(bench, "git -C host/c stash show -p"), /by hand/);
    await holds({ ref: "v1" }, "one");
    await holds({ ref: first }, "one");

    assert.match((await bench.one({ ...checkout, ref: "none" })).error, /no branch or tag/);
    assert.match((await bench.one({ ...checkout, path: "$HOST" })).error, /not a checkout/);
    for (
      const repo of ["ext::sh -c id", "--upload-pack=id", "ssh://-oProxyCommand=id/x", "hg::x"]
    ) {
      await assert.rejects(bench.one({ ...checkout, repo }), /"repo" must be/);
    }
  },
);
