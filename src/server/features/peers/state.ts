/** What a server knows of its role. It is a file, since a standby's database is not its own. */
import { join } from "node:path";
import { z } from "zod/v4";
import { peerRole, type Standing, standing } from "../../../contract/peers.ts";
import { JsonFile } from "../../../lib/json_file.ts";
import { compareText } from "../../../lib/text.ts";
import type { Settings } from "../../platform/settings/schema.ts";

export const PEER_STATE_FILE = "peer-state.json";

const stored = z.object({
  /** `peers.role` when `role` was last set. Editing that setting outranks a promotion. */
  configured: peerRole,
  role: peerRole,
  wasPrimary: z.boolean(),
  promotedAt: z.number(),
  /** Whose data the folder holds, unless that is its own. */
  copy: z.object({ source: z.string(), revision: z.string(), auditHead: z.int() }).nullable(),
  syncedAt: z.number().nullable(),
  files: z.int(),
  setAside: z.string(),
  /** Where envoys reach each peer, by its key. */
  addresses: z.record(z.string(), standing.shape.addresses),
});
type Stored = z.output<typeof stored>;

export class PeerState {
  now: Readonly<Stored>;
  readonly #file: JsonFile<Stored>;

  constructor(root: string, { role, servers }: Settings["peers"], time: number) {
    this.#file = new JsonFile(join(root, PEER_STATE_FILE), stored);
    const fresh = { wasPrimary: false, promotedAt: 0, copy: null, syncedAt: null, files: 0 };
    this.now = this.#file.read() ??
      { configured: role, role, ...fresh, setAside: "", addresses: {} };
    // With no peer there is nobody to stand by for.
    const edited = this.now.configured !== role || servers.length === 0;
    if (edited && this.now.role !== role) {
      this.change({
        configured: role,
        role,
        promotedAt: role === "primary" ? time : 0,
        copy: null,
      });
    } else if (this.now.configured !== role) this.change({ configured: role });
    if (servers.length > 0 && this.now.role === "primary" && !this.now.wasPrimary) {
      this.change({ wasPrimary: true });
    }
  }

  change(changes: Partial<Stored>): void {
    const next = { ...this.now, ...changes };
    this.#file.write(next);
    this.now = next;
  }
}

export type Claim = Pick<Standing, "config_version" | "promoted_at"> & { key: string };

/** Above 0 if `a` stays the primary when the two meet. Both reach the same answer. */
export function compareClaims(a: Claim, b: Claim): number {
  return a.config_version - b.config_version || a.promoted_at - b.promoted_at ||
    compareText(a.key, b.key);
}
