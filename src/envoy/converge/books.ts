import { z } from "zod/v4";
import type { JsonFile } from "../../lib/json_file.ts";
import type { Masker } from "../../lib/masker.ts";
import type { Policy } from "../../policy/policy.ts";
import { withSecretValues } from "../../policy/secret_values.ts";
import type { Inputs } from "../policy_inputs.ts";
import type { StateFolder } from "../state/folder.ts";
import { UserLedger } from "../users/ledger.ts";
import { Discretion } from "./discretion.ts";
import { Notifications } from "./notifications.ts";
import { type Ledger, ledger } from "./orphans.ts";
import { type Plan, planPolicy } from "./plan.ts";

/** A policy, and what is known of this host. */
export interface Brief {
  policy: Policy;
  inputs: Pick<Inputs, "lookups" | "values">;
  traits: Record<string, unknown>;
}

/** What an envoy remembers between runs. A run reads and writes it, and a forecast only reads. */
export class Books {
  readonly notifications: Notifications;
  readonly discretion: Discretion;
  readonly users: UserLedger;
  readonly #ledgerFile: JsonFile<Ledger>;
  #ledger: Ledger;

  constructor(
    state: StateFolder,
    private readonly hostname: string,
    readonly masker: () => Masker,
  ) {
    const owed = state.file("notifications.json", z.array(z.string()));
    this.notifications = new Notifications(owed.read(), (ids) => owed.write(ids));
    this.discretion = new Discretion(state, masker);
    this.users = new UserLedger(state);
    this.#ledgerFile = state.file("managed.json", ledger);
    this.#ledger = this.#ledgerFile.readIfSound() ?? [];
  }

  get ledger(): Ledger {
    return this.#ledger;
  }

  set ledger(next: Ledger) {
    this.#ledgerFile.write(next);
    this.#ledger = next;
  }

  /** Makes a policy ready to run on this host. */
  async plan({ policy, inputs: { lookups, values }, traits }: Brief): Promise<Plan> {
    return await planPolicy(withSecretValues(this.users.withFormer(policy), values), {
      hostname: this.hostname,
      traits,
      lookups,
      homes: await this.users.homesIn(policy),
      secrets: Object.values(values),
    });
  }
}
