import { writeFileSync } from "node:fs";
import { errorCode, unlessMissing } from "../../lib/errors.ts";
import { sysctl } from "../../policy/resources/sysctl.ts";
import { type Change, NotThereYet, provider } from "./provider.ts";
import { combined, requireLinuxFor } from "./system/commands.ts";
import { dropIn, MANAGED } from "./system/drop_in.ts";

/** It sorts after `99-sysctl.conf`, and so has the last word at boot. */
const pathOf = (key: string): string => `/etc/sysctl.d/zz-muster-${key.replaceAll("/", "+")}.conf`;
const spaced = (value: string): string => value.trim().split(/\s+/).join(" ");

export const sysctlProvider = provider(sysctl, {
  watches: ({ key }) => [pathOf(key)],

  async check({ key, state, value = "" }, host): Promise<Change | undefined> {
    requireLinuxFor("sysctl");
    const path = pathOf(key);
    if (state === "absent") return dropIn({ path, content: undefined }, host);

    const live = `/proc/sys/${key.replace(/[./]/g, (mark) => mark === "." ? "/" : ".")}`;
    const read = (): string | undefined => unlessMissing(() => spaced(Deno.readTextFileSync(live)));
    const [has, wanted] = [read(), spaced(value)];
    if (has === undefined) throw new NotThereYet(`this kernel has no ${key}`);
    const set = (): void => {
      try {
        writeFileSync(live, `${wanted}\n`);
      } catch (error) {
        throw new Error(`the kernel refuses ${key} = ${wanted} (${errorCode(error)})`);
      }
      if (read() !== wanted) throw new Error(`the kernel prints it as "${read()}". Declare it so`);
    };
    // The kernel goes first, so that a value which it refuses never reaches the next boot.
    return combined([
      has !== wanted && { action: "updated", summary: `${key} ${has} → ${wanted}`, apply: set },
      await dropIn({ path, content: `${MANAGED}${key} = ${wanted}\n` }, host),
    ]);
  },
});
