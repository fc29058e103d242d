/** Keeps a publish from a stale copy of the tree from silently undoing what others did. */
import { MusterError } from "../../../lib/errors.ts";
import { listSome } from "../../../lib/text.ts";
import { slicer } from "../../../lib/timers.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Manifest } from "./manifest.ts";
import { findVersion, lastPublishedFrom, type Version } from "./version_store.ts";

/** What a publisher says about its copy of the tree. */
export interface Provenance {
  origin: string;
  /** The snapshot that was last pulled into it. */
  pulled?: string;
  /** The version that the publisher knows to be current. */
  expectVersion?: string;
}

/** How many versions a copy from an unknown origin is compared with. */
const RECENT = 20;

type Digests = ReadonlyMap<string, string>;

/** Throws a 409 if publishing `upload` over `current` would undo something that it has not seen. */
export async function refuseUndoing(
  db: Reader,
  { current, upload }: { current: Version; upload: Manifest },
  { origin, pulled, expectVersion }: Provenance,
): Promise<void> {
  if (expectVersion !== undefined) {
    if ([String(current.version), current.snapshot].includes(expectVersion)) return;
    throw refusal(`version ${current.version} is being served, and not ${expectVersion}`, current);
  }
  const ours = digestsOf(upload);
  const known = Math.max(
    lastPublishedFrom(db, origin) ?? 0,
    pulled ? findVersion(db, pulled)?.version ?? 0 : 0,
  );
  const base = known || await nearestVersion(db, current, ours);
  if (base === current.version) return;

  // At stake are the files that changed after the base, and that the upload would change again.
  const live = digestsOf(current.manifest);
  const seen = digestsOf(findVersion(db, String(base))!.manifest);
  const atStake = differing(ours, live).filter((path) => live.get(path) !== seen.get(path));
  const pause = slicer();
  for (let later = current; later.version > base && atStake.length > 0; await pause()) {
    const earlier = findVersion(db, String(later.version - 1))!;
    const [before, after] = [digestsOf(earlier.manifest), digestsOf(later.manifest)];
    const undone = atStake.filter((path) => {
      if (before.get(path) === after.get(path)) return false;
      // A rollback is undone by bringing back what it took away. A mended file may follow it.
      if (later.kind === "rollback") {
        return later.origin !== origin && ours.get(path) === before.get(path);
      }
      return later.kind === "publish";
    });
    if (undone.length > 0) {
      const { kind, version, actor, origin } = later;
      throw refusal(
        `this would undo the ${kind} that ${actor} made from ${origin} (version ${version}), in ` +
          listSome(undone),
        current,
      );
    }
    later = earlier;
  }
}

/** The recent version that an upload differs from least, which it was probably copied from. */
async function nearestVersion(db: Reader, current: Version, ours: Digests): Promise<number> {
  const pause = slicer();
  let best = { version: current.version, distance: Infinity };
  for (let version = current.version; version > Math.max(0, current.version - RECENT); version--) {
    const theirs = digestsOf(findVersion(db, String(version))!.manifest);
    const related = [...ours].some(([path, digest]) => theirs.get(path) === digest);
    const distance = differing(ours, theirs).length;
    if (related && distance < best.distance) best = { version, distance };
    await pause();
  }
  return best.version;
}

function digestsOf(manifest: Manifest): Digests {
  return new Map(manifest.map(({ path, sha256 }) => [path, sha256]));
}

function differing(a: Digests, b: Digests): string[] {
  return [...new Set([...a.keys(), ...b.keys()])].filter((path) => a.get(path) !== b.get(path));
}

function refusal(message: string, { version }: Version): MusterError {
  return new MusterError("conflict", message, {
    hint: 'Take up the live tree with "muster config pull", or publish over it with --force.',
    fields: { version },
  });
}
