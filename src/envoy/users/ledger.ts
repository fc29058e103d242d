import { isDeepStrictEqual } from "node:util";
import { z } from "zod/v4";
import type { ResourceResult } from "../../contract/runs.ts";
import type { JsonFile } from "../../lib/json_file.ts";
import { findOsAccount } from "../../lib/os_accounts.ts";
import type { Policy } from "../../policy/policy.ts";
import { accountResources, crateOfUser, noSudo } from "../../policy/usercrates.ts";
import { succeeded } from "../converge/report.ts";
import type { StateFolder } from "../state/folder.ts";

const entries = z.array(z.object({ name: z.string(), made: z.boolean() }));
type Entries = z.output<typeof entries>;

/** The users whose usercrates this host has had, and whether Muster made them. */
export class UserLedger {
  readonly #file: JsonFile<Entries>;
  #entries: Entries;

  constructor(state: StateFolder) {
    this.#file = state.file("users.json", entries);
    this.#entries = this.#file.read() ?? [];
  }

  /**
   * Notes who is about to be made, before they are, so that a crash loses nobody. Gives text that
   * changes whenever a plan of this policy would.
   */
  async note(policy: Policy): Promise<string> {
    const homes: unknown[] = [];
    const next: Entries = [];
    const made = new Set(this.#entries.filter(({ made }) => made).map(({ name }) => name));
    for (const { name } of [...policy.users ?? [], ...this.#former(policy)]) {
      const account = await findOsAccount("passwd", name);
      homes.push(account?.fields[5]);
      next.push({ name, made: account ? made.has(name) : declares(policy, name, "present") });
    }
    this.#keep(next);
    return JSON.stringify([next, homes]);
  }

  /** The policy, and what ends the access of each user who has left it. */
  withFormer(policy: Policy): Policy {
    const crates = this.#former(policy).map(({ name, made }) => ({
      name: crateOfUser(name),
      vars: {},
      // One whom a configcrate has taken over is that configcrate's business.
      resources: made && !declares(policy, name)
        ? accountResources(name, { state: "locked" })
        : [noSudo(name)],
    }));
    return { ...policy, configcrates: [...crates, ...policy.configcrates] };
  }

  /** Forgets former users whom Muster did not make, once their sudo rule is gone. */
  forgetSettled(policy: Policy, results: readonly ResourceResult[]): void {
    const settled = this.#former(policy).filter(({ name, made }) =>
      !made && results.some((own) => own.configcrate === crateOfUser(name) && succeeded(own))
    );
    this.#keep(this.#entries.filter((entry) => !settled.includes(entry)));
  }

  /** Where each of a policy's users lives, or will. */
  async homesIn({ users = [] }: Policy): Promise<Map<string, string>> {
    const homes = new Map<string, string>();
    for (const { name, home } of users) {
      homes.set(name, home ?? (await findOsAccount("passwd", name))?.fields[5] ?? `/home/${name}`);
    }
    return homes;
  }

  #former({ users = [] }: Policy): Entries {
    return this.#entries.filter(({ name }) => !users.some((user) => user.name === name));
  }

  #keep(next: Entries): void {
    if (isDeepStrictEqual(next, this.#entries)) return;
    this.#file.write(next);
    this.#entries = next;
  }
}

/** Whether a policy has a `user` resource for someone, in some state or in any. */
function declares({ configcrates }: Policy, name: string, state?: string): boolean {
  return configcrates.flatMap(({ resources }) => resources).some(({ type, attributes }) =>
    type === "user" && attributes.user === name &&
    (!state || state === (attributes.state ?? "present"))
  );
}
