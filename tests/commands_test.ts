import { defaultExecutables, exits, run, Scratch, until } from "./support/mod.ts";

Deno.test("a daemon that a command starts outlives the envoy, though it prints", async () => {
  using scratch = new Scratch();
  const command =
    "(for n in 1 2 3 4 5 6 7 8; do sleep 0.2; echo $n; echo $n >&2; done; touch done) &";
  const resources = [{ name: "daemon", type: "exec", command, cwd: scratch.root, unless: "false" }];
  scratch.write({ "c.yaml": JSON.stringify({ resources }) });
  await exits(run([...defaultExecutables().envoy, "apply", scratch.path("c.yaml")]), 0);
  await until("it has finished", () => scratch.read("done") === "", { limitMs: 15_000 });
});
