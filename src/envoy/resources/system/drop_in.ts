import type { TreeFile } from "../../../policy/tree/files.ts";
import { checkFile } from "../file.ts";
import { textContent } from "../fs/content.ts";
import { type Change, foresee, type Host } from "../provider.ts";

/** The first line of a file that a resource writes for a system program. */
export const MANAGED = "# Managed by Muster.\n";

interface DropIn {
  path: string;
  /** `undefined` for a file that must not be there. */
  content: string | TreeFile | undefined;
  /** Default 0644. */
  mode?: number;
}

interface Guards {
  validate?: string;
  /** Throws to prevent the write. A dry run asks it too, as {@link foresee} says. */
  before?(): void | Promise<void>;
}

/** The change, if any, that gives a file of root's exactly this content. */
export async function dropIn(
  { path, content, mode = 0o644 }: DropIn,
  host: Host,
  { validate, before }: Guards = {},
): Promise<Change | undefined> {
  if (content === undefined) return await checkFile({ path, state: "absent" }, undefined, host);
  const file = { path, state: "present", mode, owner: "0", group: "0", validate } as const;
  const bytes = typeof content === "string" ? textContent(content) : content;
  const change = await checkFile(file, bytes, host);
  if (change) await foresee(host, before);
  return change && {
    ...change,
    async apply(): Promise<void> {
      await before?.();
      await change.apply();
    },
  };
}
