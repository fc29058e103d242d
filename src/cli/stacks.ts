import { existsSync } from "node:fs";
import { join } from "node:path";
import { STACKS_FOLDER } from "../contract/local_access.ts";
import { MusterError } from "../lib/errors.ts";
import type { Problem } from "../lib/problems.ts";
import { count } from "../lib/text.ts";
import { packTree } from "../policy/tree/archive.ts";
import { readTreeFolder } from "../policy/tree/folder.ts";
import { loadTree } from "../policy/tree/load.ts";
import { findServerFolder } from "./server_access.ts";

/** A valid tree on the operator's disk. */
export interface Stacks {
  warnings: Problem[];
  /** `3 configcrates and 2 match blocks` */
  summary: string;
  archive(): AsyncIterable<Uint8Array>;
}

/** Reads and checks the tree in `dir`, or else in `stacks/` here or in the server's folder. */
export async function readStacks(dir: string | undefined): Promise<Stacks> {
  const folder = dir ??
    (existsSync(STACKS_FOLDER) ? STACKS_FOLDER : join(findServerFolder() ?? ".", STACKS_FOLDER));
  // So that a wrong folder, such as the server's own with its keys, is never uploaded.
  const looksRight = ["configcrates", "hosts"].some((name) => existsSync(join(folder, name)));
  if (!looksRight && existsSync(folder) && !Deno.readDirSync(folder).next().done) {
    throw new MusterError(
      "invalid",
      `${folder} is not a stacks tree: it has no configcrates/ or hosts/`,
    );
  }
  const files = readTreeFolder(folder);
  const { tree, warnings } = await loadTree(files);
  return {
    warnings,
    summary: `${count(tree.configcrates.size, "configcrate")} and ${
      count(tree.blocks.length, "match block")
    }`,
    archive: () => packTree(files),
  };
}
