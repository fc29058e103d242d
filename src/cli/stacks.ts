import { existsSync } from "node:fs";
import { join } from "node:path";
import { STACKS_FOLDER } from "../contract/local_access.ts";
import { MusterError, unlessMissing } from "../lib/errors.ts";
import type { Problem } from "../lib/problems.ts";
import { count, decodeText } from "../lib/text.ts";
import { packTree } from "../policy/tree/archive.ts";
import { readTreeFolder } from "../policy/tree/folder.ts";
import { loadTree } from "../policy/tree/load.ts";
import { findServerFolder } from "./server_access.ts";

/** Names the snapshot last pulled into a folder. Its dot keeps it out of the tree. */
export const PULLED_FILE = ".muster-version";

/** A valid tree on the operator's disk. */
export interface Stacks {
  warnings: Problem[];
  /** `3 configcrates and 2 match blocks` */
  summary: string;
  /** `HOST:/path/of/the/tree` */
  origin: string;
  pulled: string | undefined;
  archive(): AsyncIterable<Uint8Array>;
}

/** `dir`, or else `stacks/` here or in the server's folder. It need not exist. */
export function stacksFolder(dir: string | undefined): string {
  const folder = dir ??
    (existsSync(STACKS_FOLDER) ? STACKS_FOLDER : join(findServerFolder() ?? ".", STACKS_FOLDER));
  // So that a wrong folder, such as the server's own with its keys, is never uploaded or replaced.
  const looksRight = ["configcrates", "hosts", "tasks", "workflows"].some((name) =>
    existsSync(join(folder, name))
  );
  const entries = unlessMissing(() => [...Deno.readDirSync(folder)]) ?? [];
  if (!looksRight && entries.some(({ name }) => ![".git", PULLED_FILE].includes(name))) {
    throw new MusterError(
      "invalid",
      `${folder} is not a stacks tree: it has no configcrates/ or hosts/`,
    );
  }
  return folder;
}

/** Reads and checks the tree in {@link stacksFolder}. */
export async function readStacks(dir: string | undefined): Promise<Stacks> {
  const folder = stacksFolder(dir);
  const note = unlessMissing(() => Deno.readFileSync(join(folder, PULLED_FILE)));
  const files = readTreeFolder(folder);
  const { tree, warnings } = await loadTree(files);
  return {
    warnings,
    summary: `${count(tree.configcrates.size, "configcrate")} and ${
      count(tree.blocks.length, "match block")
    }`,
    origin: `${Deno.hostname()}:${Deno.realPathSync(folder)}`,
    pulled: note && /\d{8}T[\d.]{10}Z/.exec(decodeText(note))?.[0],
    archive: () => packTree(files),
  };
}
