import { repository } from "../../policy/resources/repository.ts";
import { type Change, provider } from "./provider.ts";
import { findManager, requireManager } from "./system/installed_packages.ts";
import { Programs } from "./system/programs.ts";
import { REPOSITORIES } from "./system/repositories.ts";

const OPTIONAL = [
  "suites",
  "components",
  "architectures",
  "key_name",
  "key",
  "key_source",
  "trusted",
];

export const repositoryProvider = provider(repository, {
  watches(attributes): string[] {
    const manager = findManager(new Programs(new AbortController().signal));
    return manager ? REPOSITORIES[manager].paths(attributes) : [];
  },

  check(attributes, host): Promise<Change | undefined> {
    const manager = requireManager(Programs.of(host));
    const { takes, check } = REPOSITORIES[manager];
    const stray = OPTIONAL.find((key) => Reflect.get(attributes, key) && !takes.includes(key));
    if (stray) throw new Error(`"${stray}" does not work with ${manager}`);
    return check(attributes, host);
  },
});
