import { sep } from "node:path";
import { type Change, type Host, NotThereYet } from "../provider.ts";
import { mountTable } from "../system/mount_table.ts";
import type { Entry } from "./folders.ts";

/** Removes the folder at an entry with all that it holds, unless that would empty a mount. */
export function treeRemoval(path: string, { at }: Entry, { folders }: Host): Change {
  const real = folders.realFolder(path) + sep;
  const mount = mountTable().find((own) => (own.path + sep).startsWith(real));
  if (mount) throw new NotThereYet(`${mount.path} is a mount point, so ${path} is left alone`);
  // Deno removes a tree by descriptors, and follows no link inside it.
  return { action: "removed", summary: path, apply: () => Deno.remove(at, { recursive: true }) };
}
