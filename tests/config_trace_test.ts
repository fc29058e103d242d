import { LAYERED } from "./support/memory_tree.ts";
import { assert, exits, startFleet } from "./support/mod.ts";

Deno.test("the tree being served explains itself", async (t) => {
  await using fleet = await startFleet();
  await fleet.publish(LAYERED);
  await Promise.all(["web-1", "web-7", "db-1", "stranger"].map((name) => fleet.enroll(name)));
  const { api } = fleet;
  const cli = (...args) => fleet.server.cli(["config", ...args]);

  await t.step("a forward trace names the source of everything", async () => {
    const trace = await api.traceConfig({ hostname: "WEB-1", include_tree: true });
    assert.deepEqual(
      [trace.hostname, trace.match_pattern, trace.pattern_type, trace.environment, trace.roles],
      ["web-1", "web-*", "glob", "production", ["web"]],
    );
    assert.deepEqual(trace.configcrate_sources, {
      "base": "hosts/common.yaml",
      "web-base": "hosts/web/common.yaml",
      "monitoring": "environments.yaml:production",
      "sshd": "role:linux",
      "nginx": "role:web",
      "debug": "hosts/web/envoys.yaml",
    });
    assert.deepEqual(trace.var_sources.map(({ key, value, source }) => [key, value, source]), [
      ["by", "block", "match-block"],
      ["own", "1.10", "configcrates/nginx.yaml"],
      ["seen.folder", 1, "hosts/web/common.yaml"],
      ["seen.linux", 1, "role:linux"],
      ["seen.production", 1, "environments.yaml:production"],
      ["seen.root", 1, "hosts/common.yaml"],
      ["seen.web", 1, "role:web"],
    ]);
    assert.deepEqual(trace.inheritance.map(({ overrides }) => overrides), [undefined, ["by"]]);
    assert.deepEqual([trace.resource_count, trace.tree_refs], [1, undefined]);

    const part = await api.traceConfig({ hostname: "web-1", configcrate: "base" });
    assert.deepEqual(part.configcrates, ["base"]);
    assert.deepEqual(part.inheritance.map((own) => [own.dir, own.configcrates]), [["hosts", [
      "base",
    ]]]);
    assert.deepEqual(part.role_expansion, [{
      role: "web",
      includes: ["linux"],
      configcrates: ["base"],
    }]);
    assert.deepEqual(part.var_sources, trace.var_sources);
    assert.deepEqual(await api.traceConfig({ hostname: "stranger" }), { matched: false });
  });

  await t.step(
    "an inverse trace lists envoys, and on request the patterns that have none",
    async () => {
      const holders = await api.traceConfig({ configcrate: "sshd" });
      assert.deepEqual(
        holders.envoys.map(({ hostname, match, carrier }) => [hostname, match, carrier]),
        [
          ["db-1", "db-*", "role:linux"],
          ["web-1", "web-*", "role:linux"],
          ["web-7", "web-*", "role:linux"],
        ],
      );
      assert.ok(!("tree_refs" in holders));
      assert.deepEqual(
        (await api.traceConfig({ configcrate: "monitoring", include_tree: true })).tree_refs,
        [
          { match: "edge-1", environment: "production", carrier: "environments.yaml:production" },
        ],
      );
      assert.deepEqual(
        await api.traceConfig({ usercrate: "ops" }),
        { subject: "usercrate", value: "ops", include_tree: false, envoys: [] },
      );
      const { affected, count } = await api.previewConfigcrate({ configcrate: "debug" });
      assert.deepEqual([affected, count], [[{
        hostname: "web-1",
        envoy_id: holders.envoys[1].envoy_id,
      }], 1]);
    },
  );

  await t.step("a question with no subject, or two, is refused", async () => {
    for (
      const query of [{}, { usercrate: "a", hostname: "b" }, { usercrate: "a", configcrate: "b" }]
    ) {
      await assert.rejects(api.traceConfig(query), { status: 400 });
    }
    await assert.rejects(api.searchConfig({ var: "" }), { status: 400 });
    await assert.rejects(api.searchConfig({ match: "*?".repeat(50) }), /at most four stars/);
    await assert.rejects(api.searchConfig({ match: "(a+)+*" }), /must be a glob/);
    await assert.rejects(api.previewConfigcrate(), { status: 400 });
    await exits(cli("trace"), 2, /Give a hostname/);
  });

  await t.step("search finds patterns that meet all that is asked", async () => {
    const found = async (query) =>
      (await api.searchConfig(query)).entries.map(({ match }) => match);
    assert.deepEqual(await found({ match: "edge-*", var: "seen.web" }), ["edge-1", "edge-2"]);
    assert.deepEqual(await found({ configcrate: "motd", match: "*-[*3]" }), ["db-*", "edge-3"]);
    assert.deepEqual(await found({ configcrate: "profiler" }), ["web-7"]);
    assert.deepEqual(await found({ configcrate: "unused" }), []);
  });

  await t.step("the commands print trees and tables", async () => {
    await exits(
      cli("trace", "web-7"),
      0,
      /role:linux {2}\(included by web\)\n│ {2}└─ sshd.*by +"override" +match-block +hosts\/web\/envoys.yaml:9:/s,
    );
    await exits(
      cli("trace", "--configcrate", "nginx", "--include-tree"),
      0,
      /\(none\) +edge-2 +lab +role:web/,
    );
    await exits(
      cli("tree"),
      0,
      /hosts\/ {2}\(adds base, motd\)\n├─ db-\* → base, motd, sshd.*└─ web-7 .*without motd, debug/s,
    );
    await exits(cli("search", "--match", "db*"), 0, /db-\* +hosts +base, motd, sshd/);
    await exits(cli("preview", "profiler"), 0, /web-7\nprofiler is given to 1 envoy/);
  });
});
