import { existsSync } from "node:fs";
import { writeAtomic } from "../../lib/atomic_file.ts";
import { sha256 } from "../../lib/digest.ts";
import { firewall } from "../../policy/resources/firewall.ts";
import { editFile, readEditable } from "./edit/edit_file.ts";
import { type Change, type Host, NotThereYet, provider } from "./provider.ts";
import { combined, requireLinuxFor } from "./system/commands.ts";
import { dropIn } from "./system/drop_in.ts";
import { Programs } from "./system/programs.ts";
import { linesOf, parseRuleset, writeRuleset } from "./system/ruleset.ts";

const RULES = "/etc/muster/firewall.nft";
/** The kernel words rules in its own way, so this notes how it listed those that we last loaded. */
const LOADED = "/etc/muster/firewall.loaded";
/** What each family's `nftables` service loads at boot. */
const BOOT_FILES = ["/etc/sysconfig/nftables.conf", "/etc/nftables.conf", "/etc/nftables.nft"];

/** One listing serves a run's rules, until something changes the host. */
const listedIn = new WeakMap<object, string>();

export const firewallProvider = provider(firewall, {
  watches: () => [RULES, LOADED, ...BOOT_FILES],

  async check(attributes, host): Promise<Change | undefined> {
    requireLinuxFor("firewall");
    const { rule, state } = attributes;
    const before = parseRuleset(read(RULES, host));
    if (state === "absent" && !before.some((line) => line.rule === rule)) return undefined;
    const programs = Programs.of(host);
    if (!programs.has("nft")) {
      throw new NotThereYet("this host has no nft program. Install nftables");
    }

    const others = before.filter((line) => line.rule !== rule);
    const content = writeRuleset(state === "absent" ? others : [...others, ...linesOf(attributes)]);
    const file = await dropIn({ path: RULES, content, mode: 0o600 }, host);
    const listed = listedIn.get(host.folders.epoch) ?? await list(programs);
    listedIn.set(host.folders.epoch, listed);
    const load = async (): Promise<void> => {
      await programs.run(["nft", "-f", "/dev/stdin"], { input: content });
      writeAtomic(host.folders.prepare(LOADED).at, sha256(content + await list(programs)));
    };
    const stale = read(LOADED, host) !== sha256(content + listed);
    const isNew = others.length === before.length;
    // The kernel goes first, so that rules which it refuses never reach the next boot.
    return combined([
      stale && { action: "updated", summary: `loads ${rule}`, apply: load },
      file,
      await includeAtBoot(host),
    ], state === "absent" ? "removed" : isNew ? "created" : "updated");
  },
});

function read(path: string, { folders }: Host): string {
  return new TextDecoder().decode(readEditable(path, folders.find(path)));
}

async function list(programs: Programs): Promise<string> {
  return (await programs.run(["nft", "list", "table", "inet", "muster"], { accept: [0, 1] }))
    .stdout;
}

async function includeAtBoot(host: Host): Promise<Change | undefined> {
  const path = BOOT_FILES.find(existsSync);
  if (path === undefined) return undefined;
  // As a pattern, it is no error once the file has gone.
  const line = `include "${RULES}*"`;
  return await editFile({ path, state: "present", create: false }, host, (lines) => {
    if (!lines.texts.includes(line)) lines.insert([line], {});
  });
}
