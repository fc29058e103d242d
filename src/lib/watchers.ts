import { Bell } from "./timers.ts";

/** Tells those who follow a thing that it has changed. They then read it for themselves. */
export class Watchers {
  readonly #bells = new Map<string, Set<Bell>>();
  #closed = false;

  changed(id: string): void {
    for (const bell of this.#bells.get(id) ?? []) bell.ring();
  }

  /** Yields at once, and again after any number of changes, until `signal` aborts or we close. */
  async *follow(id: string, signal: AbortSignal): AsyncGenerator<void> {
    const bell = new Bell();
    const bells = this.#bells.get(id) ?? new Set();
    this.#bells.set(id, bells.add(bell));
    try {
      while (!signal.aborted && !this.#closed) {
        yield;
        await bell.wait(Infinity, signal);
      }
    } finally {
      bells.delete(bell);
      if (bells.size === 0) this.#bells.delete(id);
    }
  }

  close(): void {
    this.#closed = true;
    for (const id of this.#bells.keys()) this.changed(id);
  }
}
