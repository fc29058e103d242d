import { listSome } from "../../../lib/text.ts";
import { type Change, FailureWithOutput, type Host } from "../provider.ts";
import { type Installed, installedPackages, type ManagerName } from "./installed_packages.ts";
import { PACKAGE_MANAGERS, refreshLists, transact } from "./package_managers.ts";
import { commandFor, companionsOf, type Order, orderFor, type Wish } from "./package_orders.ts";
import { Programs } from "./programs.ts";

/** For each run, the changes that an earlier resource's transaction made for later ones. */
const doneEarly = new WeakMap<object, Map<Wish, Change>>();
/** Runs in which a shared transaction has failed. From then on each resource has its own. */
const dividedRuns = new WeakSet<object>();

/** The change to report for a resource whose packages came with an earlier one's. */
export function doneEarlyFor(wish: Wish, { folders }: Host): Change | undefined {
  return doneEarly.get(folders)?.get(wish);
}

export function describeOrder(
  { wish: { state, version }, names }: Order,
  installed: Installed,
): Omit<Change, "apply"> {
  const described = (own: string): string =>
    version === undefined ? own : `${own} ${installed.get(own) ?? "none"} → ${version}`;
  const isNew = names.some((own) => !installed.has(own));
  return {
    action: state === "absent" ? "removed" : isNew ? "created" : "updated",
    summary: names.map(described).join(", "),
  };
}

/** Fills an order, and with it those of the run's later resources that can come along. */
export async function fulfil(
  order: Order,
  known: { manager: ManagerName; installed: Installed },
  host: Host,
): Promise<string> {
  const { manager, installed } = known;
  const [programs, backend] = [Programs.of(host), PACKAGE_MANAGERS[manager]];
  const refreshed = order.wish.state === "present" ? await refreshLists(backend, programs) : "";
  const run = (orders: Order[]): Promise<string> =>
    transact(backend, programs, commandFor(orders, manager));

  const companions: (Order & { withdraw(): void })[] = [];
  if (!dividedRuns.has(host.folders)) {
    for (const own of companionsOf(order.wish, known, host)) {
      companions.push({ ...own, withdraw: own.join() });
    }
  }
  let after = installed;
  const said = await run([order, ...companions]).catch((error) => {
    if (companions.length === 0 || host.signal.aborted) throw error;
    // One misspelt name must fail its own resource and no other.
    dividedRuns.add(host.folders);
    return run([order]);
  }).catch((error) => {
    // Lists that could not be fetched are the likely cause.
    if (!refreshed || !(error instanceof FailureWithOutput)) throw error;
    throw new FailureWithOutput(error.message, `${refreshed}\n${error.output}`);
  }).finally(async () => {
    if (host.signal.aborted) return;
    after = await installedPackages(manager, programs);
    const done = doneEarly.get(host.folders) ?? new Map<Wish, Change>();
    doneEarly.set(host.folders, done);
    for (const own of companions) {
      if (orderFor(own.wish, manager, after).names.length > 0) own.withdraw();
      else done.set(own.wish, { ...describeOrder(own, installed), apply: () => {} });
    }
  });

  const output = [refreshed, said].filter(Boolean).join("\n");
  const left = orderFor(order.wish, manager, after).names;
  if (left.length === 0) return output;
  throw new FailureWithOutput(
    `${manager} succeeded, but ${listSome(left)} is still not as declared. ` +
      "Give a real package's name, not one that it provides",
    output,
  );
}
