import { hostsEntry } from "../../policy/resources/hosts_entry.ts";
import { editFile } from "./edit/edit_file.ts";
import { provider } from "./provider.ts";

const FILE = Deno.build.os === "windows"
  ? "C:\\Windows\\System32\\drivers\\etc\\hosts"
  : "/etc/hosts";

export const hostsEntryProvider = provider(hostsEntry, {
  watches: () => [FILE],

  check: ({ names, ip, state }, host) =>
    editFile({ path: FILE, state, create: true }, host, (lines) => {
      const isOurs = (name: string): boolean => names.some((own) => same(own, name));
      const loses = (address: string): boolean =>
        state === "absent"
          ? ip === undefined || same(ip, address)
          : !same(ip!, address) && ip!.includes(":") === address.includes(":");
      let missing = state === "absent" ? [] : names;
      for (let at = lines.texts.length - 1; at >= 0; at--) {
        const [data = "", comment = ""] = lines.texts[at]!.split(/(\s*#.*)/s);
        const [address = "", ...has] = data.trim().split(/\s+/);
        if (same(address, ip ?? "")) {
          missing = missing.filter((own) => !has.some((name) => same(own, name)));
        }
        if (!loses(address) || !has.some(isOurs)) continue;
        const rest = data.replace(/\s+(\S+)/g, (all, name) => isOurs(name) ? "" : all);
        lines.splice(at, 1, has.every(isOurs) ? [] : [rest + comment]);
      }
      if (missing.length > 0) lines.insert([`${ip}\t${missing.join(" ")}`], {});
    }),
});

function same(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}
