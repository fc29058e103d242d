import { MusterError } from "../../../lib/errors.ts";
import { nearest } from "../../../lib/suggest.ts";
import { clip } from "../../../lib/text.ts";
import { parseTarget } from "../../../policy/target/parse.ts";
import { selectHosts } from "../../../policy/target/select.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Envoy, Registry } from "../envoys/mod.ts";
import { selectEnvoys } from "../traits/mod.ts";

/** Finds the envoys that a target means, in hostname order. Revoked ones are never among them. */
export interface Targets {
  /** Throws a 400 that names `field`, by default `target`, if the text is not a target. */
  select(target: string, field?: string): Promise<Envoy[]>;
  /** Like {@link select}, and throws a 400 as well when it matches nobody. */
  require(target: string, field?: string): Promise<Envoy[]>;
}

export function createTargets({ db, envoys }: { db: Reader; envoys: Registry }): Targets {
  const select: Targets["select"] = async (target, field) =>
    await selectHosts(
      parseTarget(target, field),
      envoys.active(),
      (among, condition) => selectEnvoys(db, among, [condition]),
    );
  return {
    select,
    async require(target, field = "target"): Promise<Envoy[]> {
      const chosen = await select(target, field);
      if (chosen.length > 0) return chosen;
      const near = /^[\w.-]{1,253}$/.test(target) &&
        nearest(target, envoys.active().map(({ hostname }) => hostname));
      throw new MusterError("invalid", `"${field}" matches no envoy: ${clip(target, 200)}`, {
        hint: near ? `Did you mean "${near}"?` : undefined,
      });
    },
  };
}
