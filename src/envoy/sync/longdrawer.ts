import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { FolderStatus, Kin, TrashRules } from "../../contract/swarm_sync.ts";
import { writeAtomic } from "../../lib/atomic_file.ts";
import { MusterError } from "../../lib/errors.ts";
import type { Callee } from "../../swarm/rpc.ts";
import { homeFolder } from "../swarm/user/access.ts";
import { SyncedFolder } from "./engine/folder.ts";
import { type Discarded, discardedFrom } from "./restore.ts";
import { Station } from "./station.ts";
import { reportOn, type Tended } from "./tended.ts";
import type { Report } from "./verbs.ts";

export class Longdrawer implements Tended {
  readonly station: Station;
  readonly #root = join(homedir(), "longdrawer");
  /** The folder is made once. After that, its absence may be a disk that is not mounted. */
  readonly #begun = join(homeFolder("sync"), "longdrawer-begun");

  constructor(node: Callee) {
    this.station = new Station("longdrawer", node, () => {
      if (!existsSync(this.#begun)) this.#make();
      return SyncedFolder.open(this.#root, "guard");
    });
  }

  tend(kin?: Kin[], trash?: TrashRules): void {
    this.station.tend(kin, trash);
  }

  status(): FolderStatus {
    return this.station.status();
  }

  report(): Report {
    const { station, station: { running } } = this;
    const about = { ...running, path: this.#root };
    return reportOn({ station, status: this.status() }, about, running?.folder.problems ?? []);
  }

  requireFolder(): SyncedFolder {
    return this.station.requireFolder();
  }

  discarded(): Promise<Discarded[]> {
    return Promise.resolve(discardedFrom(this.requireFolder()));
  }

  async resume(absence: "delete" | "forget"): Promise<void> {
    this.station.tend();
    if (this.station.running) await this.requireFolder().scan([""], absence);
    else if (absence === "forget") this.#make();
    else {
      throw new MusterError("conflict", "the folder itself is missing, so nothing is deleted", {
        hint: "Refetch it, and delete what is in it.",
      });
    }
    this.station.refollow();
  }

  #make(): void {
    SyncedFolder.create(this.#root, "guard");
    writeAtomic(this.#begun, "");
  }
}
