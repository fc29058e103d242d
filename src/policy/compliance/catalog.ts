import { MusterError } from "../../lib/errors.ts";
import { didYouMean } from "../../lib/suggest.ts";
import { clip } from "../../lib/text.ts";
import { BUILT_IN_SLUGS, builtInFramework } from "./built_in.ts";
import { controlKey } from "./control_id.ts";
import type { Control, Framework } from "./framework.ts";

/** The built-in frameworks, and a tree's own. One of the tree's replaces a built-in of its name. */
export class FrameworkCatalog {
  /** A framework whose file has a problem is in `own` as `undefined`. */
  constructor(private readonly own: ReadonlyMap<string, Framework | undefined> = new Map()) {}

  get slugs(): string[] {
    return [...new Set([...BUILT_IN_SLUGS, ...this.own.keys()])];
  }

  /** Whether nothing can be said of a framework's controls, because its file has a problem. */
  isUnreadable(slug: string): boolean {
    return this.own.has(slug.toLowerCase()) && !this.find(slug);
  }

  find(slug: string): Framework | undefined {
    const name = slug.toLowerCase();
    return this.own.has(name) ? this.own.get(name) : builtInFramework(name);
  }

  /** Throws, with `status`, for an unknown one. */
  require(slug: string, status: "invalid" | "notFound" = "invalid"): Framework {
    const found = this.find(slug);
    if (found) return found;
    const name = clip(slug, 64);
    throw new MusterError(status, `there is no framework "${name}"${didYouMean(name, this.slugs)}`);
  }
}

/** Finds a control by any spelling of its id. Throws, with `status`, for an unknown one. */
export function requireControl(
  { slug, controls }: Framework,
  id: string,
  status: "invalid" | "notFound" = "invalid",
): Control {
  const found = controls.get(controlKey(id));
  if (found) return found;
  const name = clip(id, 64);
  const ids = controls.values().map((control) => control.id);
  throw new MusterError(status, `${slug} has no control "${name}"${didYouMean(name, ids)}`);
}
