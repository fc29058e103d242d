import { compareText } from "../../lib/text.ts";

const PRERELEASE = /^(~|alpha|beta|rc|pre|dev)$/;

/** A version number, which compares part by part: `1.9 < 1.10rc1 < 1.10 == 1.10.0 < 1.10p1`. */
export class Version {
  readonly #parts: string[];

  constructor(text: string) {
    const bare = text.trim().toLowerCase().replace(/^v/, "");
    if (!/^\d/.test(bare)) throw new Error(`"${text}" is not a version`);
    this.#parts = bare.match(/\d+|[a-z]+|~/g)!;
  }

  /** Negative when this is the older, and zero when they are the same. */
  compare(other: Version): number {
    for (let at = 0; at < Math.max(this.#parts.length, other.#parts.length); at++) {
      const [a = "0", b = "0"] = [this.#parts[at], other.#parts[at]];
      const order = rank(a) - rank(b) ||
        (/^\d/.test(a) ? Number(BigInt(a) - BigInt(b)) : compareText(a, b));
      if (order !== 0) return order;
    }
    return 0;
  }
}

/** A missing part counts as zero. A pre-release sorts below that, and any other word above. */
function rank(part: string): number {
  if (/^\d/.test(part)) return /^0+$/.test(part) ? 1 : 3;
  return PRERELEASE.test(part) ? 0 : 2;
}
