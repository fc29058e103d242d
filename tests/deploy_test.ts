import { globSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../scripts/paths.ts";
import { assert, exits, lacks, run, Scratch } from "./support/mod.ts";

const at = (name) => join(ROOT, "docs/deploy", name);
const queries = JSON.parse(Deno.readTextFileSync(at("grafana.json"))).panels
  .flatMap(({ targets }) => targets.map(({ expr }) => expr));

Deno.test("the alerts and the dashboard use only metrics that the server has", () => {
  const source = globSync("src/server/**/*.ts", { cwd: ROOT })
    .map((path) => Deno.readTextFileSync(join(ROOT, path))).join();
  const used = [Deno.readTextFileSync(at("alerts.yml")), ...queries].join()
    .match(/\b(svc|process)_\w+/g).map((name) => name.replace(/_bucket$/, ""));
  assert.deepEqual(used.filter((name) => !source.includes(`"${name}"`)), []);
});

Deno.test("promtool accepts both, and a standby's view raises no alert", {
  ignore: lacks("promtool"),
}, async () => {
  using scratch = new Scratch();
  const rules = queries.map((expr, number) => ({ record: `panel_${number}`, expr }));
  const input_series = [["a", 1], ["b", 0]].flatMap(([instance, primary]) => [
    { series: `svc_peer_primary{instance="${instance}"}`, values: `${primary}x20` },
    { series: `svc_envoys{instance="${instance}",status="offline"}`, values: "5x20" },
  ]);
  const exp_alerts = [{
    exp_labels: { instance: "a", severity: "warning" },
    exp_annotations: { summary: "More than a tenth of the fleet is offline." },
  }];
  const alert_rule_test = [{ eval_time: "15m", alertname: "MusterEnvoysOffline", exp_alerts }];
  scratch.write({
    "panels.yml": JSON.stringify({ groups: [{ name: "panels", rules }] }),
    "test.yml": JSON.stringify({
      rule_files: [at("alerts.yml")],
      tests: [{ interval: "1m", input_series, alert_rule_test }],
    }),
  });
  await exits(run(["promtool", "check", "rules", at("alerts.yml"), scratch.path("panels.yml")]), 0);
  await exits(run(["promtool", "test", "rules", scratch.path("test.yml")]), 0);
});
