import type { Presence } from "../../../contract/swarm_puddle.ts";
import type { FolderKind, Mesh, ReportedFolder } from "../../../contract/swarm_sync.ts";
import { compareText } from "../../../lib/text.ts";
import { founderOf } from "../../../swarm/identity.ts";
import type { Envoy } from "../envoys/mod.ts";

/** A user who has proved their puddle on an envoy, with the folders that it syncs for them. */
export interface Account {
  envoy: Envoy;
  puddle: Presence;
  folders: ReportedFolder[];
}

export function meshesOf(
  accounts: readonly Account[],
  kind: FolderKind,
  ownerOf: (key: string) => string,
): Mesh[] {
  const copies = accounts.flatMap(({ folders, ...own }) =>
    folders.filter((folder) => folder.kind === kind).map((folder) => ({ ...own, folder }))
  ).sort((a, b) => compareText(a.envoy.hostname, b.envoy.hostname));
  const byPuddle = Map.groupBy(copies, ({ puddle }) => founderOf(puddle.key, puddle.chain));
  return [...byPuddle.values()].map((all): Mesh => {
    const { key } = all.map(({ puddle }) => puddle)
      .reduce((a, b) => b.chain.length > a.chain.length ? b : a);
    return {
      puddle_pubkey: key,
      owner: ownerOf(key),
      in_sync: new Set(all.map(({ folder }) => folder.digest)).size === 1,
      envoys: all.map(({ envoy, puddle, folder }) => ({
        envoy_id: envoy.id,
        hostname: envoy.hostname,
        user: folder.user,
        status: envoy.connected ? "online" : "offline",
        state: puddle.key === key ? folder.state : "rekey_pending",
        file_count: folder.files,
        total_bytes: folder.size,
        conflict_count: folder.conflicts,
        problem_count: folder.problems,
        unlocked: envoy.connected && folder.unlocked,
      })),
    };
  }).sort((a, b) =>
    compareText(a.owner || `~${a.puddle_pubkey}`, b.owner || `~${b.puddle_pubkey}`)
  );
}
