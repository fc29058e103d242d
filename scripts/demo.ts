/** A server and three real envoys in a scratch folder. `--once` exits after they converge. */
import { parseArgs } from "node:util";
import { readableShellWord } from "../src/lib/shell_word.ts";
import { shutdownSignal, untilAborted } from "../src/lib/shutdown.ts";
import { randomToken } from "../src/lib/signing.ts";
import { paint, print } from "../src/lib/terminal.ts";
import { DEMO_TREE } from "./demo/tree.ts";
import { type Fleet, Scratch, startFleet, succeeding } from "./fleet/mod.ts";
import { asModule, bundleLibraries } from "./packaging/bundle.ts";

const HOSTS = ["web-1", "web-2", "db-1"];

async function muster(fleet: Fleet, ...args: string[]): Promise<void> {
  print(paint("bold", `\n$ muster ${args.join(" ")}`));
  print((await succeeding(fleet.server.cli(args))).trimEnd());
}

/** Leaves `muster` in the scratch folder, aimed at this server, and gives its path. */
async function buildInto(scratch: Scratch): Promise<string> {
  scratch.write({ "muster.js": await asModule("muster") }, "program");
  const words = [
    "env",
    `VIGO_CONFIG_FILE=${scratch.path("server", "server.yaml")}`,
    `DENO_DIR=${scratch.path("program", "cache")}`,
    ...[Deno.execPath(), "run", "-A", "--no-config", scratch.path("program", "muster.js")],
  ];
  const script = `#!/bin/sh\nexec ${words.map(readableShellWord).join(" ")} "$@"\n`;
  Deno.writeTextFileSync(scratch.path("muster"), script, { mode: 0o755 });
  return scratch.path("muster");
}

const { values: { once } } = parseArgs({ args: Deno.args, options: { once: { type: "boolean" } } });
const stopping = shutdownSignal();
const scratch = new Scratch();
print(`Starting a server and ${HOSTS.length} envoys in ${scratch.root}`);
const program = await buildInto(scratch);
await using fleet = await startFleet({
  scratch,
  envoys: HOSTS,
  executables: { muster: [program], envoy: [program, "envoy"] },
});

const login = { username: "admin", password: randomToken().slice(0, 16) };
await fleet.api.createUser(login);

Deno.removeSync(fleet.server.path("stacks"), { recursive: true });
fleet.writeTree(DEMO_TREE, "server/stacks");
await muster(fleet, "config", "publish", "--yes");
await fleet.untilCurrent();
await muster(fleet, "envoys", "list");

print(paint("bold", "\nSomeone edits /etc/site.conf on web-1 by hand. Its envoy puts it back:"));
Deno.writeTextFileSync(
  fleet.hostPath("web-1", "etc/site.conf"),
  "server_name web-1;\nlisten 666;\n",
);
await fleet.untilRun("web-1", ({ trigger }) => trigger === "drift");
await muster(fleet, "envoys", "runs", "web-1", "--limit", "1", "--verbose");

const { envoys } = await fleet.api.listEnvoys();
const converged = envoys.filter(({ status }) => status === "converged").length;
print(paint("green", `\n${converged} of ${HOSTS.length} envoys converged.`));
print(
  `\nThe console is at ${fleet.server.url}. Sign in as ${login.username}, with the password ${login.password}`,
);
if (converged < HOSTS.length) Deno.exitCode = 1;
else if (!once) {
  print(`
Your browser will warn of the console's certificate, which is from the demo's own authority.
In another terminal:

  export PATH=${readableShellWord(scratch.root)}:$PATH
  muster envoys show web-1
  $EDITOR ${fleet.server.path("stacks/templates/site.conf")} && muster config publish
  ls -R ${scratch.path("hosts")}

Ctrl-C stops it all and removes the folder.`);
  // Nothing above needs these, but the console's audit bundles, mail and terminals do.
  await bundleLibraries(scratch.path("program"));
  await untilAborted(stopping);
}
