import { describeError } from "../lib/errors.ts";
import { checkSchema } from "../lib/schema_issues.ts";
import { mergeValues, scalarText, type Value, type ValueMap } from "../lib/values.ts";
import { exposeLookups } from "./lookups.ts";
import type { Configcrate, Policy, Resource } from "./policy.ts";
import type { ResourceType } from "./resources/mod.ts";
import { containsMarkup, hasMarkup } from "./template/markup.ts";
import type { Rendered, Renderer } from "./template/renderer.ts";
import { atHome } from "./usercrates.ts";

/** What templates can use beside vars. */
export interface HostFacts {
  hostname: string;
  traits: Record<string, unknown>;
  /** What each lookup found, by configcrate and by name. */
  lookups?: Record<string, Record<string, unknown[]>>;
  /** The home folder of each user who has a usercrate. */
  homes?: ReadonlyMap<string, string>;
  /** The values of the secrets, none of which may become a part of a name. */
  secrets?: readonly string[];
}

/** Renders one configcrate's resources and templates for one host. */
export class CrateScope {
  readonly #rendered = new Map<string, string>();
  #renderer: Renderer | undefined;

  constructor(
    private readonly policy: Policy,
    private readonly configcrate: Configcrate,
    private readonly facts: HostFacts & { item?: Rendered<Value> },
  ) {}

  /** The scope of one instance of a resource that has `for_each`. */
  withItem(item: Rendered<Value>): CrateScope {
    return new CrateScope(this.policy, this.configcrate, { ...this.facts, item });
  }

  holdsSecret(text: string): boolean {
    return this.facts.secrets?.some((secret) => text.includes(secret)) ?? false;
  }

  /** Liquid is slow to load, so it waits until something needs it. */
  async renderer(): Promise<Renderer> {
    const { Renderer } = await import("./template/renderer.ts");
    if (this.#renderer) return this.#renderer;
    const { item, hostname, traits } = this.facts;
    const lookups = exposeLookups(this.configcrate, this.facts.lookups?.[this.configcrate.name]);
    const vars = mergeValues(this.configcrate.vars, this.policy.vars);
    return this.#renderer = new Renderer(vars, { hostname, traits, lookups }, item);
  }

  /** A resource's attributes, rendered and checked against its type. */
  async attributes(resource: Resource, type: ResourceType): Promise<unknown> {
    const values: ValueMap = { ...resource.attributes };
    let pathHadEmpty = false;
    for (const [name, written] of Object.entries(values)) {
      if (!containsMarkup(written)) continue;
      const renderer = await this.renderer();
      const { value, hadEmpty } = naming(`"${name}"`, () => {
        const command = typeof written === "string" && type.commands?.includes(name);
        return command ? renderer.command(written) : renderer.value(written);
      });
      values[name] = value;
      pathHadEmpty ||= (name === type.claims || name === "path") &&
        (hadEmpty || lostName(written, value));
    }
    const purges = /^(true|yes|on)$/i.test(scalarText(values.purge) ?? "");
    if (pathHadEmpty && (values.state === "absent" || purges)) {
      throw new Error("a substitution in the path came out empty, so nothing is removed");
    }
    const home = this.facts.homes?.get(resource.user ?? "");
    const placed = home === undefined ? values : atHome(type.name, values, home);
    const checked = checkSchema(type.attributes, placed, `a ${type.name} resource`);
    if (checked.ok) return checked.value;
    // The value at fault may be a secret that a filter has changed, which no mask would find.
    const told = checked.issues.map(({ message }) =>
      resource.sensitive ? message.replace(/, not .*/s, "") : message
    );
    throw new Error(told.join("; "));
  }

  /** The rendered text of a template that the policy carries. */
  async template(name: string): Promise<string> {
    const text = this.policy.templates[name];
    if (text === undefined) throw new Error(`the policy carries no template "${name}"`);
    if (!hasMarkup(text)) return text;
    if (!this.#rendered.has(name)) {
      const renderer = await this.renderer();
      this.#rendered.set(name, naming(`templates/${name}`, () => renderer.template(text)));
    }
    return this.#rendered.get(name)!;
  }
}

/** Runs `render`, and puts `subject` before any error. */
export function naming<T>(subject: string, render: () => T): T {
  try {
    return render();
  } catch (cause) {
    throw new Error(`${subject}: ${describeError(cause)}`, { cause });
  }
}

/** Whether a rendered path has a gap where a name should be, and so means the folder above. */
function lostName(written: Value, rendered: Value): boolean {
  const path = scalarText(rendered) ?? "";
  const slashWasWritten = /[\\/]$/.test(scalarText(written) ?? "");
  const names = (slashWasWritten ? path.slice(0, -1) : path).split(/[\\/]/).slice(1);
  return names.some((name) => name === "" || name === ".");
}
