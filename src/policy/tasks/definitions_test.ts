import assert from "node:assert/strict";
import { formatProblem } from "../../lib/problems.ts";
import { Findings } from "../tree/findings.ts";
import { readDefinitions } from "./definitions.ts";

async function read(files) {
  const findings = new Findings();
  const entries = Object.entries(files).map(([path, text]) => {
    const bytes = new TextEncoder().encode(text);
    return [path, { size: bytes.length, chunks: () => [bytes] }];
  });
  const definitions = await readDefinitions(findings, new Map(entries));
  const said = (list) => list.map(formatProblem).join("\n");
  return { ...definitions, problems: said(findings.problems), warnings: said(findings.warnings) };
}

const RESTART =
  'command: systemctl restart {{ params.unit }}\ntarget: "web-*"\nparams: { unit: nginx }\n' +
  'timeout: 30\nbatch_size: "25%"\n';

Deno.test("a task and a workflow read the same however they were saved", async () => {
  const workflow = `target: "web-*"
batch_size: 2
max_failures: 1
schedule: { cron: "30 2 * * sun", timezone: Europe/Berlin }
steps:
  - { name: check, command: /opt/app/check, on_failure: end }
  - { name: upgrade, command: apt-get -y upgrade, timeout: 15m }
  - { name: reboot, reboot: yes, when: steps.upgrade.failed == 0 }
  - { name: restart, task: restart, params: { unit: app } }
`;
  const clean = await read({ "tasks/restart.yaml": RESTART, "workflows/patch.yaml": workflow });
  assert.deepEqual([clean.problems, clean.warnings], ["", ""]);
  assert.equal(clean.workflows.get("patch").steps[1].timeout, 900);
  const windows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
  assert.deepEqual(
    await read({
      "tasks/web/restart.YML": windows(RESTART),
      "workflows/patch.yml": windows(workflow),
    }),
    clean,
  );
});

Deno.test("what is wrong with a task is reported at its place", async () => {
  for (
    const [text, expected] of [
      ["", /"command" is required/],
      ["command: [a]", /1:10: "command" must be text/],
      ["command: a\nnice: 20", /2:7: "nice" must be at most 19/],
      ["command: a\nbatch_size: 0", /"batch_size" must be a count/],
      ["command: a\ntarget: a b", /2:9: "target" has "a b"/],
      ["command: a\nhealth_check: b", /needs a "batch_size"/],
      [
        "command: a {{ params.unti }}\nparams: { unit: a }",
        /params.unti is not defined. Did you mean "unit"/,
      ],
      ["command: a {{ traits.os.id }}", /traits is not defined here/],
      ["command: a '{{ params.x }}'\nparams: { x: a }", /inside shell quotes/],
      [
        "command: a {{ params.x | unquoted }}\nparams: { x: a }",
        /would let a value become shell syntax/,
      ],
      ["command: a\nschedule: 0 3 * * *", /needs a "target"/],
      [
        "command: a\ntarget: a\nschedule: 0 25 * * *",
        /3:11: "0 25 \* \* \*" is not a cron expression/,
      ],
      ["command: a\ntarget: a\nschedule: 0 0 30 2 *", /never comes/],
      [
        "command: a\ntarget: a\nschedule: { cron: 0 3 * * *, timezone: Mars/Base }",
        /not a time zone/,
      ],
      ["command: a\ntarget: a\nschedule: 0 3 * * *\nparams: { x: }", /"x" needs a default/],
    ]
  ) {
    const { problems, tasks } = await read({ "tasks/t.yaml": text });
    assert.match(problems, expected, text);
    assert.equal(tasks.get("t"), undefined);
  }
  assert.match(
    (await read({ "tasks/a/t.yaml": RESTART, "tasks/t.yml": RESTART })).problems,
    /there is also/,
  );
  assert.match((await read({ "tasks/t.yaml": "command: reboot" })).warnings, /add "force: true"/);
});

Deno.test("what is wrong with a workflow is reported at its place", async () => {
  const reading = (steps, head = "target: a") =>
    read({ "tasks/restart.yaml": RESTART, "workflows/w.yaml": `${head}\nsteps: [${steps}]` });
  for (
    const [steps, expected, head] of [
      ["", /"steps" must not be empty/],
      ["{ name: a }", /exactly one of/],
      ["{ name: a, command: a, reboot: true }", /exactly one of/],
      ["{ name: end, command: a }", /must not be "end"/],
      ["{ name: a, command: a }, { name: a, command: a }", /2:42: duplicate step name "a"/],
      ["{ name: a, command: a, on_failure: ned }", /no step "ned". Did you mean "end"/],
      ["{ name: a, task: restrat }", /no task "restrat". Did you mean "restart"/],
      [
        "{ name: a, task: restart, params: { unt: a } }",
        /"params.unt" is not a parameter of restart/,
      ],
      ["{ name: a, command: a, params: { unit: a } }", /are for a step with a "task"/],
      ["{ name: a, command: a, when: not (steps.b.failed > 0) }", /"when": steps.b is not defined/],
      ["{ name: a, command: a, when: steps.a.failed = 0 }", /Compare with "=="/],
      ["{ name: a, command: 'a {{ steps.a.stdot }}' }", /no "stdot". Did you mean "stdout"/],
      ["{ name: a, command: a }", /needs a "target"/, ""],
      [
        "{ name: a, task: restart }",
        /"batch_size" needs the workflow to have a "target"/,
        "batch_size: 1",
      ],
    ]
  ) assert.match((await reading(steps, head)).problems, expected, steps);
  const cut = await reading("{ name: a, command: a, on_success: end }, { name: b, command: b }");
  assert.match(cut.warnings, /no step leads to this one/);
});
