import type { HeldProject } from "../../../../contract/swarm_gitback.ts";
import { MINUTE, SECOND } from "../../../../lib/duration.ts";
import { Bell, jitter, sleep } from "../../../../lib/timers.ts";
import type { Throttle } from "../../../../swarm/throttle.ts";
import { readParcel } from "../../gitback_verbs.ts";
import type { Parts } from "../parts.ts";
import type { Puddles } from "../puddle.ts";
import { Desk } from "./desk.ts";
import { Gossip } from "./gossip.ts";
import { Parcels } from "./parcels.ts";
import { HERE, Projects } from "./projects.ts";

const CATCH_UP_MS = 45 * SECOND;
const RECONCILE_MS = 5 * MINUTE;
const FOREVER = new AbortController().signal;

/** A node's part in gitback. It touches nothing until its gate is open. */
export class Gitback {
  readonly #projects: Projects;
  readonly #gossip: Gossip;
  readonly #bell = new Bell();
  #started = false;
  #backfills = 0;

  constructor(private readonly parts: Parts, puddles: Puddles, throttle: Throttle) {
    const projects = this.#projects = new Projects(parts);
    const parcels = new Parcels(`${HERE}/parcels`);
    const gossip = this.#gossip = new Gossip(parts, { projects, parcels, puddles });
    new Desk(parts, { projects, parcels, puddles, gossip });
    parts.local.on(readParcel, async ({ name, offset }) => ({
      bytes: await parcels.read(name, offset),
    }));
    parts.remote.on(readParcel, async ({ name, offset }) => {
      const bytes = await parcels.read(name, offset);
      await throttle.take(bytes.length);
      return { bytes };
    });
  }

  get #isOpen(): boolean {
    return this.parts.orders().open.includes("gitback");
  }

  ordersChanged(): void {
    if (!this.#isOpen || this.#started) return;
    this.#started = true;
    void this.#keepUp();
  }

  /** One that has come back may have news, or be the only one with a copy. */
  peersChanged(): void {
    this.#bell.ring();
  }

  held(): HeldProject[] {
    return this.#isOpen ? this.#projects.all().map((own) => own.describe(Date.now())) : [];
  }

  async #keepUp(): Promise<never> {
    for (let reconciledAt = -Infinity;; await this.#bell.wait(jitter(CATCH_UP_MS, 10), FOREVER)) {
      if (!this.#isOpen) continue;
      const thorough = performance.now() - reconciledAt >= RECONCILE_MS;
      if (thorough) reconciledAt = performance.now();
      await this.#catchUp(thorough)
        .catch((error) => this.parts.log.warn("could not catch up with gitback", { error }));
      await sleep(SECOND);
    }
  }

  /** Follows what has changed elsewhere, and brings one missing project. */
  async #catchUp(thorough: boolean): Promise<void> {
    const [projects, gossip] = [this.#projects, this.#gossip];
    await projects.load();
    await gossip.refreshListings();
    for (const project of projects.all()) {
      if (thorough || gossip.differing(project).length > 0) await gossip.reconcile(project);
    }
    const missing = gossip.listings.filter(({ project_id: id, everywhere }) =>
      everywhere && !projects.get(id) && !projects.shuns(id)
    );
    // In turn, so that one that cannot be had keeps no other waiting.
    const next = missing[this.#backfills++ % missing.length];
    if (next) await gossip.bring(next.project_id);
  }
}
