import { api } from "../../../contract/api.ts";
import {
  type Finding,
  type QueryAnswer,
  queryAnswerNotice,
  queryNotice,
  type QueryRequest,
} from "../../../contract/query.ts";
import { formatBytes, MIB } from "../../../lib/bytes.ts";
import { SECOND } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import { clip } from "../../../lib/text.ts";
import { settlesWithin, slicer } from "../../../lib/timers.ts";
import { findingAt } from "../../../policy/trait_paths.ts";
import type { Actor } from "../../platform/caller.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import { jsonStream } from "../../platform/http/streams.ts";
import type { Link } from "../link/mod.ts";
import type { Targets } from "../targets/mod.ts";
import { storedGroup } from "../traits/mod.ts";
import { queryPages } from "./pages/mod.tsx";

interface Deps {
  db: Database;
  link: Link;
  targets: Targets;
}

/** The answers are held until the last has come. */
const ANSWERS_LIMIT_BYTES = 64 * MIB;

/** One query under way. */
class Poll {
  readonly answers = new Map<string, Finding>();
  readonly awaited = new Set<string>();
  readonly #settled = Promise.withResolvers<void>();
  #bytes = 0;

  /** Resolves when nobody is awaited any more, or the answers are too large. */
  get settled(): Promise<void> {
    return this.#settled.promise;
  }

  /** An envoy has answered, or with no `finding`, has left. */
  heard(envoyId: string, finding?: Finding): void {
    if (!this.awaited.delete(envoyId)) return;
    if (finding && this.#fits(finding)) this.answers.set(envoyId, finding);
    if (this.awaited.size === 0 || this.#bytes > ANSWERS_LIMIT_BYTES) this.#settled.resolve();
  }

  /** Counts a stored finding too, and throws if all so far are too much. */
  requireRoom(finding?: Finding): void {
    if (this.#fits(finding)) return;
    const limit = formatBytes(ANSWERS_LIMIT_BYTES);
    throw new MusterError("tooLarge", `the answers to a query may come to at most ${limit}`, {
      hint: 'Give a longer "traitPath", or a narrower "target".',
    });
  }

  #fits(finding: Finding | undefined): boolean {
    return (this.#bytes += JSON.stringify(finding?.value ?? null).length) <= ANSWERS_LIMIT_BYTES;
  }
}

/** Asking hosts for a trait as it is now. */
export function createQuery({ db, link, targets }: Deps): Feature {
  const polls = new Map<string, Poll>();
  link.onNotice(
    queryAnswerNotice,
    ({ envoy }, { id, ...finding }) => polls.get(id)?.heard(envoy.id, finding),
  );
  link.onDisconnect(({ envoy }) => polls.forEach((poll) => poll.heard(envoy.id)));

  const ask = async (
    { traitPath: path, target, timeout }: QueryRequest,
    actor: Actor,
  ): Promise<QueryAnswer> => {
    const envoys = await targets.require(target);
    db.write((tx) => tx.audit(actor, "query.execute", `${path} on ${clip(target, 200)}`));
    const [id, poll, pause] = [crypto.randomUUID(), new Poll(), slicer()];
    for (const envoy of envoys) if (link.sessionOf(envoy.id)) poll.awaited.add(envoy.id);
    polls.set(id, poll);
    for (const envoyId of [...poll.awaited]) {
      link.sessionOf(envoyId)?.notify(queryNotice, { id, path });
      await pause();
    }
    if (poll.awaited.size > 0) await settlesWithin(poll.settled, timeout * SECOND);
    polls.delete(id);
    poll.requireRoom();

    const { responded, timedOut, offline }: Omit<QueryAnswer, "counts"> = {
      responded: [],
      timedOut: [],
      offline: [],
    };
    for (const { id, hostname } of envoys) {
      const fresh = poll.answers.get(id);
      if (fresh) responded.push({ hostname, ...fresh });
      else if (poll.awaited.has(id)) timedOut.push({ hostname });
      else {
        const { traits, collectedAt } = storedGroup(db, id, path);
        const stored = findingAt(traits, path);
        poll.requireRoom(stored);
        offline.push({ hostname, ...stored, collectedAt });
      }
      await pause();
    }
    const counts = {
      responded: responded.length,
      timedOut: timedOut.length,
      offline: offline.length,
    };
    return { responded, timedOut, offline, counts };
  };

  return {
    pages: queryPages,
    routes: [handle(api.liveQuery, async ({ body, caller }) => {
      const answer = await ask(body, caller);
      const { responded, offline } = answer;
      return jsonStream({ ...answer, responded: responded.values(), offline: offline.values() });
    })],
  };
}
