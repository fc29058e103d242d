/** Removing what is no longer wanted on this host. */
import { rmSync } from "node:fs";
import { formatBytes } from "../../../../lib/bytes.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { confirm } from "../../../../lib/prompts.ts";
import { paint, printTable, remark, warn } from "../../../../lib/terminal.ts";
import { count } from "../../../../lib/text.ts";
import type { StateFolder } from "../../../state/folder.ts";
import { become } from "../../../users/worker.ts";
import { forGitback, type ProjectSummary } from "../../gitback_verbs.ts";
import { homeFolder } from "../access.ts";
import { pendingFiles, Session } from "./session.ts";

export async function forget(
  session: Session,
  { project_id: id, handle }: Pick<ProjectSummary, "project_id" | "handle">,
  purge: boolean,
): Promise<void> {
  const { kept } = await session.node.call(forGitback.forget, { id, purge });
  if (kept) warn(`this host's copy of ${handle} stays, since ${kept}`);
}

export async function purge(state: StateFolder, options: { yes?: boolean }): Promise<void> {
  using session = await Session.begin(state);
  const projects = await session.joined();
  await confirm(`Remove your ${count(projects.length, "project")} from this host?`, options);
  for (const project of projects) await forget(session, project, true);
  if (pendingFiles().length === 0) rmSync(homeFolder("gitback"), { recursive: true, force: true });
  remark("Done. Your tokens still hold, and your working repositories are untouched.");
}

export async function collectOrphans(
  state: StateFolder,
  { yes }: { yes?: boolean },
): Promise<void> {
  using session = await Session.begin(state);
  const { orphans } = await session.node.call(forGitback.orphans, { remove: Boolean(yes) });
  if (orphans.length === 0) return remark("There are no orphans.");
  printTable(
    ["ID", "HANDLE", "SIZE", "WHY", ""],
    orphans.map(({ name, handle, bytes, why, onlyCopy }) => [
      ...[name, handle, formatBytes(bytes), why],
      paint("red", onlyCopy ? "no other host that answers has it" : ""),
    ]),
  );
  remark(yes ? `Deleted ${count(orphans.length, "orphan")}.` : "Add --yes to delete them.");
}

/** For the envoy. */
export async function sweepAs(state: StateFolder, user: string): Promise<void> {
  if (Deno.uid() === 0) await become(user);
  using _session = await Session.begin(state);
  if (pendingFiles().length > 0) throw new MusterError("unavailable", "some are still pending");
}
