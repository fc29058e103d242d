import { readdirSync, rmSync } from "node:fs";
import { z } from "zod/v4";
import {
  type Chain,
  chain,
  type Envelope,
  type HeldProject,
  MOST_TOKENS,
} from "../../../../contract/swarm_gitback.ts";
import { formatBytes } from "../../../../lib/bytes.ts";
import { hasStatus, MusterError, STATUS, unlessMissing } from "../../../../lib/errors.ts";
import { JsonFile } from "../../../../lib/json_file.ts";
import { SerialQueue } from "../../../../lib/serial_queue.ts";
import { Replica } from "../../../../swarm/gitback/replica.ts";
import type { Parts } from "../parts.ts";

/**
 * Git makes every path absolute, and the node cannot enter the folders above its own. Linux has a
 * way in that does not pass through them.
 */
export const HERE: string = Deno.build.os === "linux" ? "/proc/self/cwd" : ".";
const FOLDER = `${HERE}/gitback`;
const ID = /^[0-9a-f]{64}$/;

const attendance = z.object({
  /** Who has joined here. */
  users: z.array(z.object({ user: z.string(), invitation: chain.nullable() })),
  /** The envoys that it has been exchanged with, the latest first. */
  fellows: z.array(z.string()),
});
type Attendance = z.output<typeof attendance>;
const MOST_FELLOWS = 256;

/** This node's copy of a project. */
export class Project {
  bytes = 0;
  /** How many purges of it are under way. Meanwhile no other host may count on this copy. */
  purges = 0;
  /** For what must see the refs as it left them. */
  readonly turns: SerialQueue = new SerialQueue();
  readonly #file: JsonFile<Attendance>;
  #attendance: Attendance;

  constructor(readonly replica: Replica, private readonly changed: () => void) {
    this.#file = new JsonFile(`${replica.folder}/attendance.json`, attendance);
    this.#attendance = this.#file.readIfSound() ?? { users: [], fellows: [] };
  }

  get id(): string {
    return this.replica.id;
  }

  get users(): Attendance["users"] {
    return this.#attendance.users;
  }

  get fellows(): string[] {
    return this.#attendance.fellows;
  }

  get isPublic(): boolean {
    return this.replica.ledger.charter?.scope === "swarm-wide";
  }

  join(user: string, invitation: Chain | null): void {
    const known = this.users.find((own) => own.user === user);
    if (known && !invitation) return;
    this.#save({ users: [...this.users.filter((own) => own !== known), { user, invitation }] });
  }

  forget(user: string): void {
    this.#save({ users: this.users.filter((own) => own.user !== user) });
  }

  meet(envoyId: string): void {
    if (this.fellows.includes(envoyId)) return;
    this.#save({ fellows: [envoyId, ...this.fellows].slice(0, MOST_FELLOWS) });
  }

  async accept(envelopes: readonly Envelope[], bundle?: string): Promise<{ refused: number }> {
    const outcome = await this.replica.accept(envelopes, bundle);
    if (outcome.taken === 0) return outcome;
    this.bytes = await this.replica.repository.bytes();
    this.changed();
    this.replica.tidy().catch(() => {/* It is only larger than it need be. */});
    return outcome;
  }

  describe(now: number): HeldProject {
    const { ledger, refs } = this.replica;
    const { handle, founder, scope } = ledger.charter!;
    return {
      ...{ project_id: this.id, handle, founder, scope, size: this.bytes },
      successor: ledger.successor,
      digest: ledger.digest,
      length: ledger.standing.length,
      diverged: refs.shown.filter(({ divergedFrom }) => divergedFrom).length,
      pushedAt: ledger.standing.findLast(({ envelope }) => envelope.deed.kind === "push")
        ?.envelope.at ?? null,
      users: this.users.map(({ user }) => user),
      members: ledger.roster(now).slice(-MOST_TOKENS),
    };
  }

  #save(changes: Partial<Attendance>): void {
    this.#file.write(this.#attendance = { ...this.#attendance, ...changes });
    this.changed();
  }
}

/** The projects on this node's disk. */
export class Projects {
  readonly #opening = new Map<string, Promise<Project>>();
  readonly #byId = new Map<string, Project>();
  /** Those that were purged here, which are not brought back unasked. */
  readonly #shunnedFile = new JsonFile("gitback-shunned.json", z.array(z.string()));
  readonly #shunned = new Set(this.#shunnedFile.readIfSound());
  #loaded: Promise<void> | undefined;

  constructor(private readonly parts: Parts) {}

  load(): Promise<void> {
    return this.#loaded ??= (async () => {
      for (const id of this.#names().filter((name) => ID.test(name))) {
        await this.#open(id).catch((error) => {
          this.parts.log.error("could not open a gitback project", { id, error });
          // Out of the way of a sound copy, and not deleted, since there may be none.
          const aside = `${FOLDER}/${id}.damaged-${Date.now()}`;
          if (hasStatus(error, STATUS.invalid)) Deno.renameSync(`${FOLDER}/${id}`, aside);
        });
      }
      this.parts.changed();
    })();
  }

  all(): Project[] {
    return [...this.#byId.keys()].flatMap((id) => this.get(id) ?? []);
  }

  get(id: string): Project | undefined {
    const found = this.#byId.get(id);
    return found?.replica.ledger.charter && found;
  }

  /** The project, or an empty one to receive it. */
  make(id: string): Promise<Project> {
    if (this.#shunned.delete(id)) this.#shunnedFile.write([...this.#shunned]);
    return this.#open(id);
  }

  shuns(id: string): boolean {
    return this.#shunned.has(id);
  }

  /** The folders that hold no project that can be read. */
  remnants(): string[] {
    return this.#names().filter((name) => !ID.test(name));
  }

  /** Takes an id, or the name of a remnant. */
  remove(name: string): void {
    if (this.get(name)?.isPublic) this.#shunnedFile.write([...this.#shunned.add(name)]);
    [this.#byId, this.#opening].forEach((map) => map.delete(name));
    // Half of a project must never be taken for the whole.
    const doomed = `${FOLDER}/${name}.removed`;
    rmSync(doomed, { recursive: true, force: true });
    Deno.renameSync(`${FOLDER}/${name}`, doomed);
    rmSync(doomed, { recursive: true });
    this.parts.changed();
  }

  requireRoom(bytes: number): void {
    const { quota } = this.parts.orders();
    if (this.all().reduce((sum, own) => sum + own.bytes, bytes) <= quota) return;
    const message = `gitback on ${this.parts.hostname} would hold more than ${formatBytes(quota)}`;
    throw new MusterError("tooLarge", message, { hint: "The limit is swarm.quota." });
  }

  #open(id: string): Promise<Project> {
    const opening = this.#opening.get(id) ?? (async () => {
      const replica = await Replica.open(`${FOLDER}/${id}`, id, { cwd: HERE });
      const project = new Project(replica, this.parts.changed);
      project.bytes = await replica.repository.bytes();
      this.#byId.set(id, project);
      return project;
    })();
    this.#opening.set(id, opening);
    opening.catch(() => this.#opening.delete(id));
    return opening;
  }

  #names(): string[] {
    return unlessMissing(() => readdirSync(FOLDER)) ?? [];
  }
}
