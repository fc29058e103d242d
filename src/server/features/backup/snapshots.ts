import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Snapshot } from "../../../contract/backup.ts";
import { saveWhole } from "../../../lib/byte_streams.ts";
import { timestamp } from "../../../lib/clock.ts";
import { unlessMissing } from "../../../lib/errors.ts";

const NAME = /^muster-backup-(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d\.\d{3})Z\.tar\.gz(\.age)?$/;

/** A folder of backups. Whatever else is in it is left alone. */
export class Snapshots {
  constructor(private readonly folder: string) {}

  /** Newest first. */
  list(): Snapshot[] {
    return (unlessMissing(() => readdirSync(this.folder)) ?? []).filter((name) => NAME.test(name))
      .sort().reverse().map((name) => ({
        path: join(this.folder, name),
        size: unlessMissing(() => Deno.statSync(join(this.folder, name)).size) ?? 0,
        created_at: name.replace(NAME, "$1-$2-$3T$4:$5:$6Z"),
      }));
  }

  async add(
    bytes: AsyncIterable<Uint8Array>,
    { now, encrypted }: { now: number; encrypted?: boolean },
  ): Promise<Snapshot> {
    const created_at = timestamp(now);
    const name = `muster-backup-${created_at.replace(/[-:]/g, "")}.tar.gz${
      encrypted ? ".age" : ""
    }`;
    const path = join(this.folder, name);
    return { path, size: await saveWhole(path, bytes), created_at };
  }

  /** Gives the paths of those that it deleted. */
  keepNewest(amount: number): string[] {
    const paths = this.list().slice(amount).map(({ path }) => path);
    for (const path of paths) Deno.removeSync(path);
    return paths;
  }
}
