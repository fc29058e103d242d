/** What an envoy answers when the server asks for a plan, or about snapshots. */
import { rmSync } from "node:fs";
import { sep } from "node:path";
import { planQuestion } from "../contract/config_plan.ts";
import {
  type FileSnapshot,
  restoreQuestion,
  snapshotsQuestion,
} from "../contract/file_snapshots.ts";
import { SerialQueue } from "../lib/serial_queue.ts";
import type { Policy } from "../policy/policy.ts";
import type { Books } from "./converge/books.ts";
import type { Converger } from "./converge/converger.ts";
import type { RunOptions } from "./converge/run.ts";
import type { Link } from "./link/link.ts";
import { answerQuestions } from "./link/questions.ts";
import { fetchFiles, type PolicyKeeper, readPolicy } from "./policy_keeper.ts";
import type { Snapshot } from "./snapshots/store.ts";
import type { Undo } from "./snapshots/undo.ts";
import { ContentStore } from "./state/content_store.ts";
import type { Credentials } from "./state/credentials.ts";
import type { StateFolder } from "./state/folder.ts";
import type { Hold } from "./state/holds.ts";

interface Deps {
  state: StateFolder;
  link: Link;
  credentials: Credentials;
  policies: PolicyKeeper;
  content: ContentStore;
  books: Books;
  undo: Undo;
  converger: Converger;
  traitsFor(policy: Policy): Promise<Record<string, unknown>>;
  facilities(): RunOptions["facilities"];
  mask(text: string): string;
  hold(): Hold | undefined;
  /** Called when a file has been put back. */
  restored(): void;
  stopping: AbortSignal;
}

export function answerTheServer(deps: Deps): void {
  const { state, link, policies, content, books, undo, converger, traitsFor } = deps;
  const shown = ({ masked, ...own }: Snapshot): FileSnapshot => ({
    ...own,
    path: masked ?? own.path,
  });

  const plans = new SerialQueue();
  const planFolder = state.at("plan-content");
  const dropPlanContent = (): void => rmSync(planFolder, { recursive: true, force: true });
  dropPlanContent();
  answerQuestions(deps, planQuestion, ({ policy: json, lookups, timeoutMs }) => {
    const signal = AbortSignal.any([deps.stopping, AbortSignal.timeout(timeoutMs)]);
    return plans.run(async () => {
      const { forecast } = await import("./converge/forecast.ts");
      const [policy, { held }] = [readPolicy(json), policies];
      const fetched = new ContentStore(planFolder);
      try {
        const lacking = Object.entries(policy.files).filter(([, file]) => !content.has(file));
        await fetchFiles({ files: Object.fromEntries(lacking) }, { content: fetched, link });
        const next = { policy, inputs: { lookups, values: {} }, traits: await traitsFor(policy) };
        const answer = await forecast(next, {
          books,
          published: held && { ...held, traits: await traitsFor(held.policy) },
          content: (file) => (fetched.has(file) ? fetched : content).file(file),
          facilities: deps.facilities(),
          signal,
        });
        return { ...answer, held: deps.hold()?.message };
      } finally {
        dropPlanContent();
      }
    });
  });

  answerQuestions(deps, snapshotsQuestion, ({ path: wanted, limit }) => {
    undo.prune();
    const folder = wanted?.endsWith(sep) ? wanted : wanted + sep;
    const found = undo.store.all.map(shown)
      .filter(({ path }) => wanted === undefined || path === wanted || path.startsWith(folder));
    return Promise.resolve({ snapshots: found.slice(-limit).reverse(), total: found.length });
  });

  answerQuestions(deps, restoreQuestion, async ({ id }) => {
    const snapshot = await converger.betweenRuns(() => undo.restore(id));
    deps.restored();
    const held_resources = [...converger.watched.get(snapshot.path) ?? []];
    return { snapshot: shown(snapshot), held_resources };
  });
}
