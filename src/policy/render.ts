import { describeError } from "../lib/errors.ts";
import { checkSchema } from "../lib/schema_issues.ts";
import { mergeValues, type ValueMap } from "../lib/values.ts";
import type { Configcrate, Policy, Resource } from "./policy.ts";
import type { ResourceType } from "./resources/mod.ts";
import { containsMarkup, hasMarkup } from "./template/markup.ts";
import type { Renderer } from "./template/renderer.ts";

/** What templates can use beside vars. */
export type HostFacts = { hostname: string; traits: Record<string, unknown> };

/** Renders one configcrate's resources and templates for one host. */
export class CrateScope {
  readonly #templates: Policy["templates"];
  readonly #rendered = new Map<string, string>();
  readonly #renderer: () => Promise<Renderer>;

  constructor(policy: Policy, configcrate: Configcrate, facts: HostFacts) {
    this.#templates = policy.templates;
    let renderer: Renderer | undefined;
    this.#renderer = async () => {
      const { Renderer } = await import("./template/renderer.ts");
      return renderer ??= new Renderer(mergeValues(configcrate.vars, policy.vars), facts);
    };
  }

  /** A resource's attributes, rendered and checked against its type. */
  async attributes(resource: Resource, type: ResourceType): Promise<unknown> {
    const values: ValueMap = { ...resource.attributes };
    let pathHadEmpty = false;
    for (const [name, written] of Object.entries(values)) {
      if (!containsMarkup(written)) continue;
      const renderer = await this.#renderer();
      const { value, hadEmpty } = naming(`"${name}"`, () => {
        const command = typeof written === "string" && type.commands?.includes(name);
        return command ? renderer.command(written) : renderer.value(written);
      });
      values[name] = value;
      pathHadEmpty ||= hadEmpty && name === type.claims;
    }
    if (pathHadEmpty && values.state === "absent") {
      throw new Error("a substitution in the path came out empty, so nothing is removed");
    }
    const checked = checkSchema(type.attributes, values, `a ${type.name} resource`);
    if (!checked.ok) throw new Error(checked.issues.map(({ message }) => message).join("; "));
    return checked.value;
  }

  /** The rendered text of a template that the policy carries. */
  async template(name: string): Promise<string> {
    const text = this.#templates[name];
    if (text === undefined) throw new Error(`the policy carries no template "${name}"`);
    if (!hasMarkup(text)) return text;
    if (!this.#rendered.has(name)) {
      const renderer = await this.#renderer();
      this.#rendered.set(name, naming(`templates/${name}`, () => renderer.template(text)));
    }
    return this.#rendered.get(name)!;
  }
}

function naming<T>(subject: string, render: () => T): T {
  try {
    return render();
  } catch (cause) {
    throw new Error(`${subject}: ${describeError(cause)}`, { cause });
  }
}
