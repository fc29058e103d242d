import { SYSTEM } from "../../platform/caller.ts";
import { idleTuning } from "../../platform/settings/checkin.ts";
import { recordConditions, sendDirectives } from "./directives.ts";
import { Link, type LinkDeps } from "./link.ts";

export type { Link } from "./link.ts";
export { Questions } from "./questions.ts";
export { linkMigrations } from "./results.ts";
export type { OutgoingDocument, Session } from "./session.ts";

/** The server's end of the agent protocol. */
export function createLink(deps: LinkDeps): Link {
  const { db, settings, log } = deps;
  if (settings.checkin.stream_signature === "handshake-only") {
    const summary = "checkin.stream_signature is handshake-only: later check-ins are not verified";
    log.warn(summary);
    db.write((tx) => tx.audit(SYSTEM, "security.stream_signature_relaxed", summary));
  }
  for (const key of idleTuning(settings.tuning)) log.warn(`tuning.${key} has no effect on Deno`);
  const link = new Link(deps);
  sendDirectives(link, deps);
  recordConditions(link, deps);
  return link;
}
