import { packageType } from "../../policy/resources/package.ts";
import { type Change, provider } from "./provider.ts";
import {
  type Installed,
  installedPackages,
  type ManagerName,
  requireManager,
} from "./system/installed_packages.ts";
import { HOLDS } from "./system/package_holds.ts";
import { PACKAGE_MANAGERS } from "./system/package_managers.ts";
import { orderFor, type Wish } from "./system/package_orders.ts";
import { describeOrder, doneEarlyFor, fulfil } from "./system/package_transaction.ts";
import { Programs } from "./system/programs.ts";

/** One query serves a run's packages, until something changes the host. */
const installedIn = new WeakMap<object, Installed>();
const heldIn = new WeakMap<object, string[]>();

export const packageProvider = provider(packageType, {
  async check(wish, host): Promise<Change | undefined> {
    const { folders } = host;
    const programs = Programs.of(host);
    const manager = requireManager(programs);
    refuseUnsupported(manager, wish);
    const installed = installedIn.get(folders.epoch) ?? await installedPackages(manager, programs);
    installedIn.set(folders.epoch, installed);
    const order = orderFor(wish, manager, installed);
    const early = doneEarlyFor(wish, host);
    if (early && order.names.length === 0) return early;

    const { hold } = wish;
    const listHeld = async (): Promise<string[]> => await HOLDS[manager].list(programs);
    const held = hold === undefined ? [] : heldIn.get(folders.epoch) ?? await listHeld();
    if (hold !== undefined) heldIn.set(folders.epoch, held);
    const mismarked = (among: string[]): string[] =>
      hold === undefined ? [] : wish.package.filter((own) => among.includes(own) !== hold);
    if (order.names.length === 0 && mismarked(held).length === 0) return undefined;

    const mark = async (names: string[], on: boolean): Promise<string | void> => {
      if (names.length > 0) return await HOLDS[manager].set(names, on, host);
    };
    const { action, summary } = describeOrder(order, installed);
    const marks = mismarked(held).length > 0 &&
      `${hold ? "holds" : "releases"} ${mismarked(held).join(", ")}`;
    return {
      action,
      summary: [summary, marks].filter(Boolean).join("; "),
      async apply(): Promise<string | void> {
        const lifted = order.names.filter((own) => held.includes(own));
        let output = "";
        await mark(lifted, false);
        try {
          if (order.names.length > 0) output = await fulfil(order, { manager, installed }, host);
        } catch (error) {
          await mark(lifted, true);
          throw error;
        }
        if (hold !== undefined) await mark(mismarked(await listHeld()), hold);
        return output;
      },
    };
  },
});

function refuseUnsupported(
  manager: ManagerName,
  { version, hold, state, package: names }: Wish,
): void {
  if (version !== undefined && !PACKAGE_MANAGERS[manager].pin) {
    throw new Error(`${manager} cannot install a chosen version`);
  }
  if (version !== undefined && names.length > 1) {
    throw new Error('"version" needs a single package');
  }
  if (state === "absent" && (version ?? hold) !== undefined) {
    throw new Error('"version" and "hold" cannot go with state: absent');
  }
}
