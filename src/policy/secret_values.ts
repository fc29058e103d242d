import { secretIn } from "../contract/secret_path.ts";
import { mapStrings, MARK, type Value } from "../lib/values.ts";
import type { Policy } from "./policy.ts";

/** The policy with each `secret:PATH` that has a value put in as text that is never rendered. */
export function withSecretValues(policy: Policy, values: Readonly<Record<string, string>>): Policy {
  if (!policy.secrets) return policy;
  const reveal = <T>(value: T): T =>
    mapStrings(value, (text): Value => {
      const path = secretIn(text);
      const given = path !== undefined && Object.hasOwn(values, path);
      return given ? { [MARK]: "raw", text: values[path]! } : text;
    });
  return {
    ...policy,
    vars: reveal(policy.vars),
    configcrates: policy.configcrates.map((configcrate) => ({
      ...configcrate,
      vars: reveal(configcrate.vars),
      resources: configcrate.resources.map((resource) => ({
        ...resource,
        attributes: reveal(resource.attributes),
        for_each: reveal(resource.for_each),
      })),
    })),
  };
}
