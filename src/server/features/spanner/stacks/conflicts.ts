/** Publishes that crossed another, and are not served. */
import { type Clock, timestamp } from "../../../../lib/clock.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { listSome } from "../../../../lib/text.ts";
import { type Actor, SYSTEM } from "../../../platform/caller.ts";
import type { Database } from "../../../platform/database/database.ts";
import type { OpsPuddle } from "../../ops_puddle/mod.ts";
import type { Project } from "./project.ts";

interface Deps {
  db: Database;
  puddle: OpsPuddle;
  clock: Clock;
}

/** Audits the conflicts that a change of the project brings. */
export async function notingConflicts(
  { db }: Deps,
  project: Project,
  change: () => Promise<void>,
): Promise<void> {
  const known = new Set(project.conflicts.map(({ commit }) => commit));
  await change();
  for (const conflict of project.conflicts.filter(({ commit }) => !known.has(commit))) {
    const { commit, kind, actor, bolt_id, paths } = conflict;
    const summary = `the ${kind} ${commit.slice(0, 12)} by ${actor} at ${bolt_id}, in ${
      listSome(paths)
    }`;
    db.write((tx) => tx.audit(SYSTEM, "spanner.stacks.conflict", summary, conflict));
  }
}

/** Makes the conflicts part of the head's history, and leaves its tree as it is. */
export async function closeConflicts(
  { db, puddle, clock }: Deps,
  project: Project,
  { actor, bolt_id }: { actor: Actor; bolt_id: string },
): Promise<void> {
  const { head, conflicts, commits } = project;
  if (!head || conflicts.length === 0) {
    throw new MusterError("conflict", "the shared stacks have no conflict");
  }
  const { commit, ...note } = head;
  const closed = conflicts.map((own) => own.commit);
  const subject = `Keep ${commit.slice(0, 12)}, says ${actor.name} at ${bolt_id}`;
  const about = { ...note, created_at: timestamp(clock()) };
  const parents = [commit, ...closed];
  await project.push(puddle.signer(), (await commits.treeOf(commit))!, {
    parents,
    subject,
    about,
  });
  const summary = `kept ${commit.slice(0, 12)} over ${
    listSome(closed.map((own) => own.slice(0, 12)))
  }`;
  db.write((tx) => tx.audit(actor, "spanner.stacks.resolve", summary, { commit, closed }));
}
