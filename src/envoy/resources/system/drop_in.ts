import { fileProvider } from "../file.ts";
import type { Change, Host } from "../provider.ts";

/** The first line of a file that a resource writes for a system program. */
export const MANAGED = "# Managed by Muster.\n";

interface DropIn {
  path: string;
  /** `undefined` for a file that must not be there. */
  content: string | undefined;
  /** Default 0644. */
  mode?: number;
}

interface Guards {
  validate?: string;
  /** Throws to prevent the write. A dry run skips it, as earlier resources have not run then. */
  before?(): void | Promise<void>;
}

/** The change, if any, that gives a file of root's exactly this content. */
export async function dropIn(
  { path, content, mode = 0o644 }: DropIn,
  host: Host,
  { validate, before }: Guards = {},
): Promise<Change | undefined> {
  if (content === undefined) return await fileProvider.check({ path, state: "absent" }, host);
  const file = { path, state: "present", content, mode, owner: "0", group: "0", validate };
  const change = await fileProvider.check(file, host);
  return change && {
    ...change,
    async apply(): Promise<void> {
      await before?.();
      await change.apply();
    },
  };
}
