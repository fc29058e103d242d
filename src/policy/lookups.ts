/** Lookups: what one host's templates may know of other hosts. */
import type { Configcrate, Lookup } from "./policy.ts";

/** As a lookup's `environment`, that of the host which asks. */
export const SAME_ENVIRONMENT = "same";

/** What the tree makes of a host. Nothing that a host says of itself decides whether it is found. */
export interface Standing {
  environment: string;
  /** With those that they include. */
  roles: ReadonlySet<string>;
  configcrates: ReadonlyMap<string, unknown>;
}

/** A configcrate as it is for the hosts of one environment. */
export function inEnvironment(configcrate: Configcrate, environment: string): Configcrate {
  if (!configcrate.lookups) return configcrate;
  const lookups = Object.entries(configcrate.lookups).map(([name, lookup]) => [
    name,
    lookup.environment === SAME_ENVIRONMENT ? { ...lookup, environment } : lookup,
  ]);
  return { ...configcrate, lookups: Object.fromEntries(lookups) };
}

/** Whether a host meets all of a lookup but its `match`. */
export function standsIn({ role, environment, configcrate }: Lookup, host: Standing): boolean {
  return (role === undefined || host.roles.has(role)) &&
    (environment === undefined || environment === host.environment) &&
    (configcrate === undefined || host.configcrates.has(configcrate));
}

/** `lookups`, as a configcrate's templates see it. Using an empty one throws. */
export function exposeLookups(
  { lookups = {} }: Configcrate,
  found: Readonly<Record<string, readonly unknown[]>> = {},
): object {
  const exposed = {};
  for (const [name, { allow_empty, traits }] of Object.entries(lookups)) {
    const get = (): readonly unknown[] => {
      const hosts = Object.hasOwn(found, name) ? found[name]! : [];
      if (hosts.length > 0 || allow_empty) return hosts;
      const having = traits.length > 0 ? ` that has reported ${traits.join(" and ")}` : "";
      throw new Error(`lookups.${name} found no host${having}. If none will do, set allow_empty`);
    };
    Object.defineProperty(exposed, name, { enumerable: true, get });
  }
  return exposed;
}
