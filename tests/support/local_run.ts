import { Notifications } from "../../src/envoy/converge/notifications.ts";
import { planPolicy } from "../../src/envoy/converge/plan.ts";
import { runPlan } from "../../src/envoy/converge/run.ts";
import { loadStandalone } from "../../src/policy/tree/standalone.ts";
import { Scratch } from "./mod.ts";

/** A scratch folder to run configcrates on, in this process. `$HOST` in them is its `host/`. */
export class Workbench extends Scratch {
  notifications = new Notifications();
  traits = {};
  facilities = {};

  at(name) {
    return this.path("host", name);
  }

  /** Runs a list of resources, or a map of configcrates to theirs. Gives the results. */
  async run(crates, { dryRun = false, vars = {}, ...options } = {}) {
    const named = Object.entries(Array.isArray(crates) ? { app: crates } : crates);
    const paths = named.map(([name, resources]) => {
      const text = JSON.stringify({ vars, resources }).replaceAll("$HOST", this.path("host"));
      return `${this.write({ [`${name}.yaml`]: text }, "tree")}/${name}.yaml`;
    });
    this.write({}, "host");
    const { policy, content } = await loadStandalone(paths);
    return runPlan(await planPolicy(policy, { hostname: "h", traits: this.traits }), {
      dryRun,
      notifications: dryRun ? new Notifications() : this.notifications,
      content: ({ sha256 }) => content.get(sha256),
      facilities: this.facilities,
      signal: new AbortController().signal,
      ...options,
    });
  }

  /** Runs, and gives `name:action` for each resource, in the order that they ran. */
  async actions(crates, options) {
    return (await this.run(crates, options)).map(({ name, action }) => `${name}:${action}`).join(
      " ",
    );
  }

  /** Runs one resource. */
  async one(resource, options) {
    return (await this.run([{ name: "it", ...resource }], options))[0];
  }
}
