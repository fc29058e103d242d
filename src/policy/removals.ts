import { dirname } from "node:path";

interface Claim {
  id: string;
  path: string;
  absent: boolean;
}

/** Finds a resource that makes a path inside one that another removes. They would never settle. */
export class Removals {
  readonly #removed = new Map<string, Claim>();
  /** A claim on something inside each folder. */
  readonly #occupied = new Map<string, Claim>();

  /** Notes a claim, or says how it conflicts with an earlier one. */
  add(claim: Claim): string | undefined {
    if (claim.absent) {
      const inside = this.#occupied.get(claim.path);
      if (inside) return conflict(claim, inside);
      this.#removed.set(claim.path, claim);
      return undefined;
    }
    const folders: string[] = [];
    // A folder that is occupied already has been checked, and so have those above it.
    for (let path = dirname(claim.path); !this.#occupied.has(path); path = dirname(path)) {
      folders.push(path);
      if (dirname(path) === path) break;
    }
    const removal = folders.map((folder) => this.#removed.get(folder)).find(Boolean);
    if (removal) return conflict(removal, claim);
    for (const folder of folders) this.#occupied.set(folder, claim);
  }
}

function conflict(removal: Claim, inside: Claim): string {
  return `${removal.id} removes ${removal.path}, and ${inside.id} makes ${inside.path} inside it`;
}
