/** Runs a server in `./data`, setting it up first if need be. Arguments go to `muster init`. */
import { existsSync } from "node:fs";
import { build, MUSTER } from "./build.ts";

// The built executable, because it can hand itself out as the envoy.
await build();
if (!existsSync("data/server.yaml")) {
  const { code } = await new Deno.Command(MUSTER, { args: ["init", "data", ...Deno.args] }).spawn()
    .status;
  if (code !== 0) Deno.exit(code);
}
const server = new Deno.Command(MUSTER, { args: ["server"], cwd: "data" }).spawn();
// A terminal sends Ctrl-C to the server itself, so we only wait for it to drain.
Deno.addSignalListener("SIGINT", () => {});
Deno.addSignalListener("SIGTERM", () => server.kill("SIGTERM"));
Deno.exit((await server.status).code);
