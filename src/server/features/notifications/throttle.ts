import type { NotificationsSettings } from "../../platform/settings/smtp.ts";

interface Window {
  endsAt: number;
  singles: number;
  summarised: boolean;
}

/** What people get of one kind in a window: a few events singly, one summary, and then quiet. */
export class Throttle {
  readonly #windows = new Map<string, Window>();

  constructor(private readonly limits: Pick<NotificationsSettings, "burst" | "burst_window">) {}

  /** When something of this kind may next be sent. */
  opensAt(kind: string): number {
    const window = this.#windows.get(kind);
    return window?.summarised ? window.endsAt : 0;
  }

  singlesLeft(kind: string, now: number): number {
    return this.limits.burst - this.#current(kind, now).singles;
  }

  /** Notes a message of this many events. */
  spend(kind: string, events: number, now: number): void {
    const window = this.#current(kind, now);
    if (events === 1 && window.singles < this.limits.burst) window.singles++;
    else window.summarised = true;
    this.#windows.set(kind, window);
  }

  #current(kind: string, now: number): Window {
    const window = this.#windows.get(kind);
    if (window && window.endsAt > now) return window;
    return { endsAt: now + this.limits.burst_window, singles: 0, summarised: false };
  }
}
