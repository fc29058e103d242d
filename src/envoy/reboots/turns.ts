import { isDeepStrictEqual } from "node:util";
import { z } from "zod/v4";
import { rebootVerdictNotice, rebootWish, rebootWishNotice } from "../../contract/reboots.ts";
import type { RunReport } from "../../contract/runs.ts";
import { describeError } from "../../lib/errors.ts";
import type { JsonFile } from "../../lib/json_file.ts";
import type { Log } from "../../lib/log.ts";
import { clip, listSome } from "../../lib/text.ts";
import { WHEN_IS_FALSE } from "../../policy/instances.ts";
import { resultsById } from "../converge/report.ts";
import type { Link } from "../link/link.ts";
import type { StateFolder } from "../state/folder.ts";
import { currentBootId } from "../tasks/reboot.ts";
import { carryOut, type RebootDesk, type RebootRequest } from "./request.ts";

const saved = rebootWish.extend({
  resource: z.string(),
  command: z.string().optional(),
  /** The boot that is to end. */
  bootId: z.string(),
  /** What failed before the reboot, and so is not held against it. */
  failing: z.array(z.string()),
});
type Saved = z.output<typeof saved>;

interface Deps {
  state: StateFolder;
  link: Link;
  /** False while the envoy is paused, in maintenance or stopping. */
  mayChange(): boolean;
  signal: AbortSignal;
  log: Log;
}

/**
 * Waits for this host's turn without holding up its runs, reboots between two of them, and gives
 * the turn back once a run shows that the reboot broke nothing.
 */
export class RebootTurns implements RebootDesk {
  readonly #file: JsonFile<Saved>;
  #wish: Saved | undefined;
  /** The last run reached the resource, so all that it was to follow has been done. */
  #ready = false;
  #running = false;
  #granted = false;
  #told: unknown;
  #going: Promise<void> | undefined;

  constructor(private readonly deps: Deps) {
    this.#file = deps.state.file("reboot.json", saved);
    this.#wish = this.#file.readIfSound();
    deps.link.on("connected", () => {
      [this.#told, this.#granted] = [undefined, false];
      this.#tell();
    });
    // This is also how the start and the end of a pause are noticed.
    deps.link.on("answered", () => this.#wish && this.#tell());
    deps.link.onNotice(rebootVerdictNotice, ({ id, verdict }) => {
      if (id !== this.#wish?.id) return;
      if (verdict === "released") return this.#save(undefined);
      this.#granted = Boolean(this.#told);
      this.#goIfDue();
    });
  }

  standing(): ReturnType<RebootDesk["standing"]> {
    const { phase, problem } = this.#wish ?? {};
    return {
      pending: phase === "waiting" || phase === "rebooting",
      justBack: phase === "returned",
      failure: phase === "rebooting" ? problem : undefined,
    };
  }

  async ask(request: RebootRequest): Promise<void> {
    const own = { id: crypto.randomUUID(), bootId: await currentBootId(this.deps.signal) };
    this.#save({ ...request, ...own, phase: "waiting", problem: "", failing: [] });
  }

  /** Every run goes through this. */
  async around(run: () => Promise<RunReport | undefined>): Promise<RunReport | undefined> {
    const before = this.#wish;
    this.#running = true;
    try {
      if (
        before && before.phase !== "returned" &&
        before.bootId !== await currentBootId(this.deps.signal)
      ) {
        // If someone else rebooted the host meanwhile, that will do.
        const back = { ...before, phase: "returned", problem: "" } as const;
        this.#save(before.phase === "waiting" ? undefined : back);
      }
      const report = await run();
      if (report && this.#wish) this.#judge(this.#wish, report);
      return report;
    } finally {
      this.#running = false;
      this.#goIfDue();
    }
  }

  /** Resolves once a reboot that has begun has been handed to the system. */
  async settled(): Promise<void> {
    await this.#going;
  }

  #judge(wish: Saved, report: RunReport): void {
    const results = resultsById(report);
    const failing = [...results].filter(([, { action }]) => action === "failed").map(([id]) => id);
    if (wish.phase === "returned") {
      const broken = failing.filter((id) => !wish.failing.includes(id));
      const problem = clip(`${listSome(broken)} failed after the reboot`, 1000);
      return this.#save(broken.length > 0 ? { ...wish, problem } : undefined);
    }
    const own = results.get(wish.resource);
    const dropped = own?.type !== "reboot" || own.summary === WHEN_IS_FALSE;
    this.#ready = own?.action !== "skipped";
    if (dropped && (wish.phase === "waiting" || wish.problem)) this.#save(undefined);
    else if (wish.phase === "waiting") this.#save({ ...wish, failing });
    else if (wish.problem) this.#going = undefined;
  }

  #goIfDue(): void {
    const { link, log, mayChange, signal } = this.deps;
    const wish = this.#wish;
    const free = this.#granted && link.connected && this.#ready && !this.#running && !this.#going;
    if (!wish || wish.phase === "returned" || !free || !mayChange()) return;
    this.#save({ ...wish, phase: "rebooting" });
    log.info("rebooting", { reason: wish.reason });
    this.#going = carryOut(wish, signal).catch((error) => {
      log.error("could not reboot", { error });
      const problem = `could not reboot: ${clip(describeError(error), 900)}`;
      if (this.#wish?.id === wish.id) this.#save({ ...this.#wish, problem });
    });
  }

  #save(wish: Saved | undefined): void {
    if (!wish) this.#file.remove();
    else if (!isDeepStrictEqual(wish, this.#wish)) this.#file.write(wish);
    if (wish?.id !== this.#wish?.id) {
      [this.#ready, this.#granted, this.#going] = [false, false, undefined];
    }
    this.#wish = wish;
    this.#tell();
  }

  /** A host that could not go leaves the queue meanwhile, and so holds nobody up. */
  #tell(): void {
    const own = this.#wish;
    const stands = own && (own.phase !== "waiting" || (this.#ready && this.deps.mayChange()));
    const wish = stands ? rebootWish.parse(own) : null;
    if (isDeepStrictEqual(wish, this.#told)) return;
    this.#told = wish;
    if (!wish) this.#granted = false;
    this.deps.link.notify(rebootWishNotice, { wish });
  }
}
