/** Between this bolt's versions and the commits of the shared stacks. */
import { SYSTEM } from "../../../platform/caller.ts";
import type { Sharing } from "../../config/mod.ts";
import type { OpsPuddle } from "../../ops_puddle/mod.ts";
import type { Membership } from "../roster/membership.ts";
import type { Project } from "./project.ts";
import type { Tracking } from "./tracking.ts";

interface Deps {
  sharing: Sharing;
  puddle: OpsPuddle;
  membership: Membership;
}

/** A commit, and the version that goes with it. */
export type Pairing = Pick<Tracking, "commit" | "version" | "digest">;

/** Makes a commit of the version being served, unless there is one that it stands for. */
export async function shareVersion(
  { sharing, puddle, membership }: Deps,
  project: Project,
  tracking: Tracking,
): Promise<Pairing> {
  const { version, digest, kind, actor, origin, created_at, files, allowUnmatched } = sharing
    .latest()!;
  const [{ commit: last, digest: lastDigest }, head] = [tracking, project.head];
  // The tree that was last shared is news only if it is meant to undo the head, or to free a bolt
  // that is stuck. The end of a failed staging is neither, and must not cross another's publish.
  const overHead = kind === "publish" && head?.commit !== last;
  const automatic = kind === "rollback" && actor === SYSTEM.name;
  if (last && digest === lastDigest && (automatic || !allowUnmatched && !overHead)) {
    return { commit: last, version, digest };
  }
  // As after a crash between serving the head and noting that.
  if (head && head.commit !== last && digest === head.digest) {
    return { commit: head.commit, version, digest };
  }
  const [signer, { bolt_id }] = [puddle.signer(), membership.requireLive()];
  const commit = await project.push(signer, await project.commits.writeTree(files()), {
    // A restored bolt may have lost it, and what it made since then crosses the head.
    parents: last && await project.commits.treeOf(last) ? [last] : [],
    subject: `Version ${version} of ${bolt_id}: a ${kind} by ${actor}`,
    about: {
      ...{ bolt_id, actor, created_at, digest },
      kind: kind === "rollback" ? kind : "publish",
      // Users are each bolt's own, and two may have one name.
      origin: origin.startsWith("api:") ? `${bolt_id}/${origin}` : origin,
      allow_unmatched: allowUnmatched,
    },
  });
  return { commit, version, digest };
}

/** Makes a version of the head, unless its tree is being served. */
export async function serveHead(
  { sharing }: Deps,
  { head, commits }: Project,
  tracking: Tracking,
): Promise<Pairing> {
  const { commit, digest, kind, bolt_id, actor, origin, allow_unmatched } = head!;
  const served = sharing.latest();
  if (served?.digest === digest) return { commit, version: served.version, digest };
  const first = !tracking.commit;
  const version = await commits.withFiles(commit, (files) =>
    sharing.follow(files, {
      ...{ digest, origin, first },
      over: first ? served?.version ?? 0 : tracking.version,
      actor: { name: `bolt:${bolt_id}/${actor}`, source: "" },
      how: first ? "publish" : kind,
      allowUnmatched: allow_unmatched,
    }));
  return { commit, version, digest };
}
