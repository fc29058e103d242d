/** What a standby has pulled, until it takes the place of what the folder holds. */
import { existsSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod/v4";
import { syncFolder } from "../../../lib/atomic_file.ts";
import { saveStream, saveWhole } from "../../../lib/byte_streams.ts";
import { errorCode } from "../../../lib/errors.ts";
import { JsonFile } from "../../../lib/json_file.ts";

const plan = z.object({
  /** `first` is removed just before the file is replaced. */
  moves: z.array(z.object({ from: z.string(), to: z.string(), first: z.array(z.string()) })),
  removals: z.array(z.string()),
});
type Plan = z.output<typeof plan>;

const folderIn = (root: string): string => join(root, ".incoming");
const planIn = (root: string): JsonFile<Plan> =>
  new JsonFile(join(folderIn(root), "plan.json"), plan);

/** Nothing of it counts before {@link commit}, and all of it does after, whatever crashes. */
export class Delivery implements Disposable {
  readonly plan: Plan = { moves: [], removals: [] };
  #committed = false;

  constructor(private readonly root: string) {}

  get empty(): boolean {
    return this.plan.moves.length + this.plan.removals.length === 0;
  }

  /** Gives the SHA-256 of what will be at `to`. */
  async stage(
    to: string,
    bytes: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
    { mode, first = [] }: { mode?: number; first?: string[] } = {},
  ): Promise<string> {
    const from = join(folderIn(this.root), crypto.randomUUID());
    this.plan.moves.push({ from, to, first });
    return (await saveStream(from, bytes, mode)).sha256;
  }

  /** Where to read now what will be at a path. */
  preview(path: string): string {
    return this.plan.moves.find(({ to }) => to === path)?.from ?? path;
  }

  commit(): void {
    Deno.mkdirSync(folderIn(this.root), { recursive: true, mode: 0o700 });
    planIn(this.root).write(this.plan);
    this.#committed = true;
  }

  [Symbol.dispose](): void {
    if (!this.#committed) rmSync(folderIn(this.root), { recursive: true, force: true });
  }
}

/** Carries out a committed delivery, or the rest of one. The database must be closed. */
export async function takeDelivery(root: string): Promise<string[]> {
  const { moves, removals } = planIn(root).read() ?? { moves: [], removals: [] };
  for (const path of removals) rmSync(path, { force: true });
  for (const { from, to, first } of moves.filter(({ from }) => existsSync(from))) {
    for (const path of first) rmSync(path, { recursive: true, force: true });
    await move(from, to);
  }
  new Set(moves.map(({ to }) => dirname(to))).forEach(syncFolder);
  rmSync(folderIn(root), { recursive: true, force: true });
  return [...moves.map(({ to }) => to), ...removals];
}

async function move(from: string, to: string): Promise<void> {
  await Deno.mkdir(dirname(to), { recursive: true, mode: 0o700 });
  try {
    await Deno.rename(from, to);
  } catch (error) {
    if (errorCode(error) !== "EXDEV") throw error;
    await saveWhole(to, (await Deno.open(from)).readable);
    await Deno.chmod(to, (await Deno.stat(from)).mode! & 0o777);
    await Deno.remove(from);
  }
}
