import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { partialPathFor, syncFolder } from "../../lib/atomic_file.ts";
import { symlink } from "../../policy/resources/symlink.ts";
import { type Entry, inTheWay } from "./fs/folders.ts";
import { type Change, provider } from "./provider.ts";

export const symlinkProvider = provider(symlink, {
  watches: ({ path }) => [path],

  check({ path, state, target }, { folders }): Change | undefined {
    const entry = folders.find(path);
    const stats = entry?.stats;
    const replaceable = stats?.isSymbolicLink() || (stats?.isFile() && state === "present");
    if (stats && !replaceable) throw inTheWay(path, stats, "link");
    if (state === "absent") {
      return stats && { action: "removed", summary: path, apply: () => fs.unlinkSync(entry.at) };
    }

    if (target === undefined) throw new Error('"target" is required');
    const current = stats?.isSymbolicLink() ? fs.readlinkSync(entry!.at) : undefined;
    if (current === target) return undefined;
    const was = current === undefined ? stats && "a file, which is kept beside it" : current;
    return {
      action: stats ? "updated" : "created",
      summary: `${path} → ${target}${was ? ` (was ${was})` : ""}`,
      apply: () => point(folders.prepare(path), target),
    };
  },
});

/** A link that is repointed never goes missing in between. */
function point({ at, stats }: Entry, target: string): void {
  const folder = dirname(at);
  const next = partialPathFor(at);
  fs.symlinkSync(target, next);
  try {
    // A dot keeps it out of globs such as nginx's `sites-enabled/*`.
    if (stats?.isFile()) {
      fs.renameSync(at, join(folder, `.${basename(at)}.muster-saved-${Date.now()}`));
    }
    fs.renameSync(next, at);
  } catch (error) {
    fs.unlinkSync(next);
    throw error;
  }
  syncFolder(folder);
}
