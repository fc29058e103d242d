import { readdirSync } from "node:fs";
import { join } from "node:path";
import { git } from "../../policy/resources/git.ts";
import { ensureFolder } from "./directory.ts";
import { inTheWay } from "./fs/folders.ts";
import { treeRemoval } from "./fs/removal.ts";
import { type Change, foresee, provider } from "./provider.ts";
import { refuseOnWindows } from "./system/commands.ts";
import { shownUrl } from "./system/fetch.ts";
import { Git } from "./system/git.ts";

export const gitProvider = provider(git, {
  watches: ({ path }) => [path],

  async check(attributes, host): Promise<Change | undefined> {
    refuseOnWindows("git");
    const { path, state, repo, ref, user, depth, submodules } = attributes;
    const entry = host.folders.find(path);
    if (entry?.stats && !entry.stats.isDirectory()) throw inTheWay(path, entry.stats, "folder");
    const isCheckout = entry?.stats && host.folders.find(join(path, ".git"))?.stats !== undefined;
    if (state === "absent") return isCheckout ? treeRemoval(path, entry, host) : undefined;
    if (repo === undefined) throw new Error('"repo" is required');
    if (!isCheckout && entry?.stats && readdirSync(entry.at).length > 0) {
      throw new Error(`${path} has files and is not a checkout, so it is left alone`);
    }

    const refuseRoot = (): void => {
      if ((user ?? "root") !== "root" || host.folders.isOurs(path)) return;
      throw new Error(`an unprivileged user could replace ${path}. Give a "user" to run git as`);
    };
    const open = (): Promise<Git> => Git.open({ ...attributes, repo }, host);
    const apply = async (): Promise<string> => {
      const tool = await open();
      if (!isCheckout) await ensureFolder({ path, ...tool.owners }, host, { adopt: Boolean(user) });
      refuseRoot();
      return await tool.checkOut({ depth, submodules });
    };
    // Neither git nor the user need be there yet, since earlier resources may bring them.
    if (!isCheckout) {
      await foresee(host, open);
      return { action: "created", summary: `${path} from ${shownUrl(repo)} at ${ref}`, apply };
    }

    refuseRoot();
    const tool = await open();
    const [has, wanted] = [await tool.standing(submodules), await tool.wantedCommit()];
    const differences = [
      has.commit !== wanted && `${has.commit.slice(0, 12) || "nothing"} → ${wanted.slice(0, 12)}`,
      has.origin !== repo && `origin → ${shownUrl(repo)}`,
      has.edited && "edits are stashed",
      has.submodulesAstray && "submodules",
    ].filter(Boolean);
    if (differences.length === 0) return undefined;
    return { action: "updated", summary: `${path}: ${differences.join(", ")}`, apply };
  },
});
