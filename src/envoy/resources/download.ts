import { AtomicFile } from "../../lib/atomic_file.ts";
import { download } from "../../policy/resources/download.ts";
import { checkFile } from "./file.ts";
import { digestAt } from "./fs/content.ts";
import { inTheWay } from "./fs/folders.ts";
import { wantedMetadata } from "./fs/metadata.ts";
import { type Change, foresee, provider } from "./provider.ts";
import { fetchChecked, shownUrl } from "./system/fetch.ts";

export const downloadProvider = provider(download, {
  watches: ({ path }) => [path],

  async check(attributes, host): Promise<Change | undefined> {
    const { path, state, url, checksum, headers } = attributes;
    if (state === "absent") return checkFile(attributes, undefined, host);
    if (!url || !checksum) throw new Error('"url" and "checksum" are required');
    const entry = host.folders.find(path);
    const stats = entry?.stats;
    if (stats && !stats.isFile() && !stats.isSymbolicLink()) throw inTheWay(path, stats, "file");
    const has = stats?.isFile() ? await digestAt(entry!, checksum.algorithm) : undefined;
    if (has === checksum.hex) return checkFile(attributes, undefined, host);

    await foresee(host, () => wantedMetadata(attributes, undefined, 0));
    const line = (sign: string, hex: string): string => `${sign}${checksum.algorithm}:${hex}\n`;
    return {
      action: stats ? "updated" : "created",
      summary: `${path} from ${shownUrl(url)}`,
      diff: (has ? line("-", has) : "") + line("+", checksum.hex),
      async apply(): Promise<void> {
        const metadata = await wantedMetadata(attributes, has ? stats : undefined, 0o644);
        using file = new AtomicFile(host.folders.prepare(path).at, metadata);
        for await (const chunk of fetchChecked({ url, headers, checksum }, host)) file.write(chunk);
        file.commit();
      },
    };
  },
});
