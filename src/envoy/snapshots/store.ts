import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { z } from "zod/v4";
import { fileSnapshot } from "../../contract/file_snapshots.ts";
import { writeAtomic } from "../../lib/atomic_file.ts";
import { MIB } from "../../lib/bytes.ts";
import { MusterError, unlessMissing } from "../../lib/errors.ts";
import { JsonFile } from "../../lib/json_file.ts";
import { seal, unseal } from "../../lib/sealing.ts";
import { compareText } from "../../lib/text.ts";
import type { StateFolder } from "../state/folder.ts";

export const SNAPSHOT_LIMITS = { fileBytes: 8 * MIB, bytes: 128 * MIB, perPath: 20, count: 5000 };

/** `masked` is what is reported in place of a path that has a secret in it. */
const stored = fileSnapshot.extend({ masked: z.string().optional() });
export type Snapshot = z.output<typeof stored>;

/** Snapshots on disk: `ID.json` describes one, and `ID.sealed` has its content if it has any. */
export class SnapshotStore {
  readonly #folder: string;
  #index: Snapshot[] | undefined;

  constructor(private readonly state: StateFolder, private readonly limits = SNAPSHOT_LIMITS) {
    this.#folder = state.at("snapshots");
  }

  /** Oldest first. */
  get all(): readonly Snapshot[] {
    return this.#index ??= this.#load();
  }

  add(description: Omit<Snapshot, "id">, content: Uint8Array | undefined): Snapshot {
    const snapshot = { id: randomBytes(6).toString("hex"), ...description };
    const [at, json] = [join(this.#folder, snapshot.id), JSON.stringify(snapshot)];
    const before = this.all;
    fs.mkdirSync(this.#folder, { recursive: true });
    if (content) {
      writeAtomic(`${at}.sealed`, seal(this.state.sealingKey(), content, contextOf(snapshot)));
      writeAtomic(`${at}.json`, json);
    } else {
      // No content is at stake, and a first run may make thousands of files, so it is not synced.
      fs.writeFileSync(`${at}.json`, json, { mode: 0o600 });
    }
    this.#index = [...before, snapshot];
    return snapshot;
  }

  contentOf(snapshot: Snapshot): Buffer {
    const sealed = unlessMissing(() =>
      fs.readFileSync(join(this.#folder, `${snapshot.id}.sealed`))
    );
    const content = sealed && unseal(this.state.sealingKey(), sealed, contextOf(snapshot));
    if (content) return content;
    throw new MusterError("conflict", `the snapshot ${snapshot.id} is damaged`);
  }

  remove(doomed: readonly Snapshot[]): void {
    if (doomed.length === 0) return;
    for (const name of doomed.flatMap(({ id }) => [`${id}.json`, `${id}.sealed`])) {
      fs.rmSync(join(this.#folder, name), { force: true });
    }
    const gone = new Set(doomed);
    this.#index = this.all.filter((snapshot) => !gone.has(snapshot));
  }

  /** Brings it within its limits. What a file was before Muster first changed it goes last. */
  trim(): void {
    const histories = [...Map.groupBy(this.all, ({ path }) => path).values()];
    this.remove(histories.flatMap((own) => own.slice(1, 1 - this.limits.perPath)));
    const firsts = new Set(histories.map(([first]) => first));
    let [bytes, count] = [this.all.reduce((sum, { size }) => sum + size, 0), this.all.length];
    const doomed: Snapshot[] = [];
    const byWorth = this.all.slice(0, -1).sort((a, b) => +firsts.has(a) - +firsts.has(b));
    for (const snapshot of byWorth) {
      if (count <= this.limits.count && (bytes <= this.limits.bytes || snapshot.size === 0)) {
        continue;
      }
      doomed.push(snapshot);
      [bytes, count] = [bytes - snapshot.size, count - 1];
    }
    this.remove(doomed);
  }

  /** Also removes what a crash left half written. */
  #load(): Snapshot[] {
    const names = unlessMissing(() => fs.readdirSync(this.#folder)) ?? [];
    const found = names.filter((name) => name.endsWith(".json"))
      .flatMap((name) => new JsonFile(join(this.#folder, name), stored).readIfSound() ?? []);
    const ids = new Set(found.map(({ id }) => id));
    for (const name of names) {
      if (!ids.has(name.split(".")[0]!)) fs.rmSync(join(this.#folder, name));
    }
    return found.sort((a, b) => compareText(a.taken_at, b.taken_at));
  }
}

function contextOf({ id, path }: Snapshot): string {
  return JSON.stringify(["muster.snapshot.1", id, path]);
}
