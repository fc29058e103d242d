/** What an unpublished policy would do to this host. It changes nothing. */
import type { Forecast, PlannedChange } from "../../contract/config_plan.ts";
import { timestamp } from "../../lib/clock.ts";
import { MASK } from "../../lib/masker.ts";
import type { Books, Brief } from "./books.ts";
import { Doubts } from "./doubts.ts";
import { updateLedger } from "./orphans.ts";
import { DETAIL_LIMIT } from "./report.ts";
import { type RunOptions, runPlan } from "./run.ts";

interface Trial extends Pick<RunOptions, "content" | "facilities" | "signal"> {
  books: Books;
  /** The policy in force, whose commands may be run. */
  published: Brief | undefined;
}

export async function forecast(next: Brief, trial: Trial): Promise<Forecast> {
  const { books, published, ...options } = trial;
  // An unpublished policy is sent no secret. It has those already held, and a stand-in for others.
  const standIn = crypto.randomUUID();
  const held = new Map(Object.entries(published?.inputs.values ?? {}));
  const wanted = next.policy.secrets ?? [];
  const values = Object.fromEntries(wanted.map((path) => [path, held.get(path) ?? standIn]));
  const planned = await books.plan({ ...next, inputs: { ...next.inputs, values } });
  const doubts = new Doubts({
    published: published && await books.plan(published),
    lacksSecrets: wanted.some((path) => !held.has(path)),
  });
  const plan = doubts.guard(planned);
  const results = await runPlan(plan, {
    ...options,
    dryRun: true,
    notifications: books.notifications.copy(),
    redact: books.discretion.redactorFor(plan),
  });
  if (!results) throw new Error("it ran out of time");

  const mask = (text: string): string => books.masker().mask(text).replaceAll(standIn, MASK);
  let room = DETAIL_LIMIT;
  const changes = results.flatMap(({ type, action, summary, error, diff }, at): PlannedChange[] => {
    const { id: resource } = plan.steps[at]!;
    const doubt = doubts.reasons.get(resource);
    if (doubt) return [{ resource, type, action: "unknown", summary: mask(doubt) }];
    if (action === "noop") return [];
    const fits = diff !== undefined && (room -= diff.length) >= 0;
    return [{ resource, type, action, summary: mask(error ?? summary ?? ""), ...fits && { diff } }];
  });
  const now = timestamp(0);
  const orphans = updateLedger(books.ledger, { plan: planned, results, now, mask })
    .filter(({ since }) => since === now)
    .map(({ resource, type, subject, masked }) => ({ resource, type, subject: masked ?? subject }));
  return { changes, orphans };
}
