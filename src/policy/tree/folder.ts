import { join, sep } from "node:path";
import { MIB } from "../../lib/bytes.ts";
import { errorCode, MusterError, unlessMissing } from "../../lib/errors.ts";
import { type Problem, problemsError } from "../../lib/problems.ts";
import { compareText } from "../../lib/text.ts";
import { TreeBudget, type TreeFile, type TreeFiles } from "./files.ts";

/** What editors, desktops and version control leave behind. It is never part of a tree. */
const LITTER = /~$|^\.#|^#.*#$|^\..*\.sw.$|^\._|^(\.git|\.DS_Store|Thumbs\.db|desktop\.ini)$/i;
/** Also litter, except among a tree's content, where such a name may be meant. */
const LITTER_AMONG_YAML = /^\.|\.(bak|orig|rej|old|tmp|save|swp)$/i;

/**
 * Lists the tree in a folder, in path order, or just its top-level folders in `only`. A link is
 * followed as long as it stays inside the tree.
 */
export function readTreeFolder(folder: string, only?: readonly string[]): TreeFiles {
  const root = unlessMissing(() => Deno.realPathSync(folder));
  if (!root || !Deno.statSync(root).isDirectory) {
    throw new MusterError("notFound", `there is no folder ${folder}`);
  }
  const files: [string, TreeFile][] = [];
  const problems: Problem[] = [];
  const budget = new TreeBudget();

  const walk = (here: string, prefix: string, ancestors: string[]): void => {
    for (const { name, isSymlink } of Deno.readDirSync(here)) {
      const path = prefix + name;
      if (isLitter(name, prefix) || (only && !prefix && !only.includes(name))) continue;
      const real = isSymlink ? followLink(join(here, name)) : join(here, name);
      const fault = (message: string): number => problems.push({ file: path, message });
      if (!real) fault("this link leads nowhere");
      else if (ancestors.includes(real)) fault("this link leads to a folder that holds it");
      else if (!real.startsWith(root.endsWith(sep) ? root : root + sep)) {
        fault("this link leads out of the tree");
      } else {
        const info = Deno.statSync(real);
        if (info.isDirectory) walk(real, `${path}/`, [...ancestors, real]);
        else if (!info.isFile) fault("this is neither a file nor a folder");
        else {
          budget.spend(info.size);
          files.push([path, diskFile(real, info.size)]);
        }
      }
    }
  };
  walk(root, "", [root]);
  if (problems.length > 0) throw problemsError("the tree", problems);
  return new Map(files.sort(([a], [b]) => compareText(a, b)));
}

function isLitter(name: string, prefix: string): boolean {
  return LITTER.test(name) ||
    (!/^(files|templates)\//.test(prefix) && LITTER_AMONG_YAML.test(name));
}

function followLink(path: string): string | undefined {
  try {
    return Deno.realPathSync(path);
  } catch (error) {
    if (errorCode(error) === "EACCES") throw error;
  }
}

/** A file on disk, which must still be `size` bytes long when it is read. */
export function diskFile(path: string, size: number): TreeFile {
  return {
    size,
    *chunks(): Generator<Uint8Array> {
      using file = Deno.openSync(path);
      for (let left = size; left > 0;) {
        const chunk = new Uint8Array(Math.min(left, MIB));
        const length = file.readSync(chunk);
        if (!length) throw new MusterError("conflict", `${path} changed while it was being read`);
        left -= length;
        yield chunk.subarray(0, length);
      }
    },
  };
}
