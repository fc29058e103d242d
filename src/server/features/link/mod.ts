import { recordConditions, sendDirectives } from "./directives.ts";
import { Link, type LinkDeps } from "./link.ts";

export type { Link } from "./link.ts";
export { Questions } from "./questions.ts";
export { linkMigrations } from "./results.ts";
export type { OutgoingDocument, Session } from "./session.ts";

/** The server's end of the agent protocol. */
export function createLink(deps: LinkDeps): Link {
  const link = new Link(deps);
  sendDirectives(link, deps);
  recordConditions(link, deps);
  return link;
}
