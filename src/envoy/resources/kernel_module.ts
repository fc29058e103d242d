import { existsSync } from "node:fs";
import { unlessMissing } from "../../lib/errors.ts";
import { kernelModule } from "../../policy/resources/kernel_module.ts";
import { type Change, provider } from "./provider.ts";
import { combined, requireLinuxFor, running } from "./system/commands.ts";
import { dropIn, MANAGED } from "./system/drop_in.ts";
import { Programs } from "./system/programs.ts";

const pathsOf = (module: string): string[] =>
  ["modprobe.d", "modules-load.d"].map((folder) => `/etc/${folder}/muster-${module}.conf`);

export const kernelModuleProvider = provider(kernelModule, {
  watches: ({ module }) => pathsOf(module),

  async check({ module, state, options = {} }, host): Promise<Change | undefined> {
    requireLinuxFor("kernel_module");
    const loaded = existsSync(`/sys/module/${module}/initstate`);
    const builtIn = !loaded && isBuiltIn(module);
    if (builtIn && state !== "present") throw new Error(`${module} is built into this kernel`);
    const settings = Object.entries(options).map(([name, value]) => `${name}=${value}`).join(" ");
    const rules = state === "blocked"
      ? `blacklist ${module}\ninstall ${module} /bin/false\n`
      : state === "present" && settings && `options ${module} ${settings}\n`;
    const modprobe = (summary: string, ...args: string[]): Change => (
      { action: "updated", summary, apply: running(Programs.of(host), [["modprobe", ...args]]) }
    );
    const [rulesPath = "", bootPath = ""] = pathsOf(module);
    const atBoot = state === "present" ? `${MANAGED}${module}\n` : undefined;
    return combined([
      await dropIn({ path: rulesPath, content: rules ? MANAGED + rules : undefined }, host),
      state === "present" && !loaded && !builtIn && modprobe(`loads ${module}`, module),
      await dropIn({ path: bootPath, content: atBoot }, host),
      state !== "present" && loaded && modprobe(`unloads ${module}`, "-r", module),
    ], state === "absent" ? "removed" : "updated");
  },
});

function isBuiltIn(module: string): boolean {
  if (existsSync(`/sys/module/${module}`)) return true;
  const path = `/lib/modules/${Deno.osRelease()}/modules.builtin`;
  const list = unlessMissing(() => Deno.readTextFileSync(path)) ?? "";
  return list.replaceAll("-", "_").includes(`/${module}.ko`);
}
