import { seedEnvoys } from "../../scripts/bench/inventory.ts";
import { form } from "./documents.ts";
import { signedIn, startFleet, treeOf, until } from "./mod.ts";
import { fillMetal, metalOn } from "./sandgorgon.ts";
import { EVERYTHING_ON, fillSwarm } from "./swarm.ts";

export const MARKUP = `"'><script>alert(1)</script><blink/x=y>`;

/** A fleet with markup wherever a host or a person can put text. */
export async function hostileFleet(settings = {}) {
  const tree = treeOf([{ name: "motd", type: "file", path: "$HOST/motd", content: MARKUP }], {
    "hosts/common.yaml": JSON.stringify({ vars: { note: MARKUP } }),
    "frameworks/own.yaml": JSON.stringify({
      title: MARKUP,
      checks: { named: { title: MARKUP, passes: 'traits.os.name == ""' } },
      controls: { "a(1)": { title: MARKUP, checks: ["named"] } },
    }),
    "waivers.yaml": JSON.stringify({
      waivers: [{ framework: "own", control: "a(1)", reason: MARKUP, approved_by: MARKUP }],
    }),
    "tasks/say.yaml": JSON.stringify({
      description: MARKUP,
      command: "echo {{ params.text }}",
      params: { text: MARKUP },
      target: "web-1",
      schedule: "0 3 1 1 *",
    }),
    "workflows/both.yaml": JSON.stringify({
      description: MARKUP,
      target: "web-1",
      steps: [{ name: "say", task: "say" }],
    }),
  });
  const fleet = await startFleet({
    envoys: ["web-1"],
    tree,
    settings: { ...EVERYTHING_ON, ...metalOn(), compliance: { standards: ["own"] }, ...settings },
  });
  const { server, api } = fleet;
  // Enrolment would refuse this name, so it goes straight into the database.
  await seedEnvoys(server, [[MARKUP.replaceAll("/", "").toLowerCase(), {
    os: { name: MARKUP, [MARKUP]: [MARKUP] },
  }]]);
  for (const role of ["admin", "operator", "auditor", "viewer"]) await signedIn(server, role, role);
  await api.updateUser({ id: "viewer", display_name: MARKUP });
  await api.createApiToken({ name: MARKUP, user: "admin" });
  await api.setSecret({ path: "db/password", value: "<blink>never shown" });
  const filename = MARKUP.replaceAll("/", "");
  await api.uploadDocument({
    upload: form(filename, "a", { doc_type: MARKUP, links: ["own:a(1)"] }),
  });
  await fillSwarm(fleet, "web-1", filename);
  await fillMetal(fleet, MARKUP);
  await api.recordEmergencyAccess({ reason: MARKUP });
  await fleet.untilConnected("web-1");
  const { id } = await api.dispatchTask({ taskName: "say", operator: MARKUP });
  await api.runWorkflow({ name: "both" });
  await until("the task has ended", async () => (await api.getTask({ id })).task.finishedAt);
  await until(
    "the workflow has ended",
    async () => (await api.listWorkflows()).workflows[0].finishedAt,
  );
  fleet.scratch.write({
    "README.md": `# ${MARKUP}\n\n${MARKUP} [x](javascript:alert(1))\n\n| a |\n|--:|\n| 1 |`,
  }, "server/docs");
  return fleet;
}
