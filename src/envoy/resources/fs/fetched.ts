import { AtomicFile } from "../../../lib/atomic_file.ts";
import type { Checksum } from "../../../policy/resources/fetched.ts";
import { checkFile } from "../file.ts";
import { type Change, foresee, type Host } from "../provider.ts";
import { digestAt } from "./content.ts";
import { inTheWay } from "./folders.ts";
import { wantedMetadata } from "./metadata.ts";

interface Fetched {
  checksum: Checksum;
  /** Where it comes from, for the summary. */
  origin: string;
  /** Throws unless all that it wrote has the checksum. */
  fetch(write: (chunk: Uint8Array) => void): Promise<void>;
}

/** Checks a file that is known by its digest, and is fetched only while the host has another. */
export async function checkFetched(
  attributes: Parameters<typeof checkFile>[0],
  host: Host,
  { checksum, origin, fetch }: Fetched,
): Promise<Change | undefined> {
  const { path } = attributes;
  const entry = host.folders.find(path);
  const stats = entry?.stats;
  if (stats && !stats.isFile() && !stats.isSymbolicLink()) throw inTheWay(path, stats, "file");
  const has = stats?.isFile() ? await digestAt(entry!, checksum.algorithm) : undefined;
  if (has === checksum.hex) return checkFile(attributes, undefined, host);

  await foresee(host, () => wantedMetadata(attributes, undefined, 0));
  const line = (sign: string, hex: string): string => `${sign}${checksum.algorithm}:${hex}\n`;
  return {
    action: stats ? "updated" : "created",
    summary: `${path} from ${origin}`,
    diff: (has ? line("-", has) : "") + line("+", checksum.hex),
    async apply(): Promise<void> {
      const metadata = await wantedMetadata(attributes, has ? stats : undefined, 0o644);
      using file = new AtomicFile(host.folders.prepare(path).at, metadata);
      await fetch((chunk) => file.write(chunk));
      file.commit();
    },
  };
}
