/** What a keeper does for each kind of folder, and what it tells the user of one. */
import type { FolderStatus, Kin, TrashRules } from "../../contract/swarm_sync.ts";
import { count } from "../../lib/text.ts";
import { isConflictCopy } from "./engine/entries.ts";
import type { SyncedFolder } from "./engine/folder.ts";
import type { Watch } from "./engine/watch.ts";
import type { Discarded } from "./restore.ts";
import type { Station } from "./station.ts";
import type { Report } from "./verbs.ts";

export interface Tended {
  station: Station;
  /** Is called every few seconds. */
  tend(kin?: Kin[], trash?: TrashRules): void;
  /** For the server. */
  status(): FolderStatus;
  report(): Report;
  /** The folder that the user works in. Throws if there is none now. */
  requireFolder(): SyncedFolder;
  discarded(): Promise<Discarded[]>;
  resume(absence: "delete" | "forget"): Promise<void>;
}

const MOST_LISTED = 200;

/** `folder` and `watch` are those of what the user works in. */
export function reportOn(
  { station, status }: Pick<Tended, "station"> & { status: FolderStatus },
  { path, folder, watch }: { path: string; folder?: SyncedFolder; watch?: Watch },
  problems: Iterable<[string, string]>,
): Report {
  const resume = `"muster-envoy ${station.kind} resume`;
  const notes = [
    station.failure,
    status.state === "missing" &&
    `${path} is missing or not mounted. Put it back, or run ${resume} --refetch".`,
    folder?.held &&
    `${count(folder.held, "file")} have gone at once, so syncing waits. Put them back, or run ` +
      `${resume}" with --refetch or --delete.`,
    watch?.unwatched && `Changes are found only every 30s: ${watch.unwatched}`,
  ].filter((note) => typeof note === "string" && note !== "") as string[];
  const conflicts = folder?.index.totals.conflicts
    ? folder.index.all().filter(({ entry }) => entry.kind !== "gone" && isConflictCopy(entry.path))
      .map(({ entry }) => entry.path).take(MOST_LISTED).toArray()
    : [];
  const { files, size } = folder?.index.totals ?? status;
  return {
    ...{ ...status, path, notes, conflicts, files, size, locksAt: null },
    problems: [...problems].slice(0, MOST_LISTED).map(([path, why]) => ({ path, why })),
    peers: station.running?.mesh.peers() ?? [],
  };
}
