import type { z } from "zod/v4";
import { section } from "../../lib/scalars.ts";
import { type Issue, shapeOf } from "../../lib/schema_issues.ts";
import type { ValueMap } from "../../lib/values.ts";
import { LIMITS } from "./limits.ts";

/** What the language knows about a type of resource. The envoy has the part that acts. */
export interface ResourceType<Schema extends z.ZodType = z.ZodType> {
  name: string;
  /** For the reference page, as is `example`. */
  summary: string;
  example: string;
  /** The attributes as they are once rendered. */
  attributes: Schema;
  /** Attributes that are shell commands, in which each substituted value becomes one word. */
  commands?: readonly string[];
  /** Attributes that make a mere check run the operator's code. A plan runs only what is published. */
  runWhenChecked?: readonly string[];
  /** Attributes that name something in the tree, and the folder that it is in. */
  assets?: Readonly<Record<string, "templates" | "files">>;
  /** The attribute with the path, or the name, that such a resource owns outright. */
  claims?: string;
  /** Its claim binds its own type alone, as a mount's does, whose folder another resource makes. */
  sharesPath?: boolean;
  /** A host has one of it, so any two resources that differ are in conflict. */
  single?: boolean;
  /** What it leaves on a host. When not given, that is what it claims, if anything. */
  leaves?(attributes: z.output<Schema>): Thing[];
  /** Its `timeout` has a meaning of its own, and its provider sees to it. */
  timesItself?: boolean;
  /** Attributes in the language of `when`. */
  conditions?: readonly string[];
  /** Whether being notified makes it do anything. */
  reactsToNotify?: boolean;
  /** Mistakes in how attributes go together. It sees them unrendered. */
  conflicts?(given: ValueMap): Issue[];
  /** Things that are allowed and probably not meant. */
  doubts?(given: ValueMap): string[];
}

/** Something that a resource leaves on a host. It is an orphan once no resource names it. */
export interface Thing {
  /** The same whatever the resource is called, and free of content, which may be secret. */
  name: string;
  /** The path or the thing that it is part of. It goes when that is gone, or is managed whole. */
  within?: string;
}

export type AttributesOf<Type extends ResourceType> = z.output<Type["attributes"]>;

type SchemaOf<Shape extends z.ZodRawShape> = z.ZodType<z.output<z.ZodObject<Shape>>>;
type Definition<Shape extends z.ZodRawShape> =
  & Omit<ResourceType<SchemaOf<Shape>>, "attributes">
  & { attributes(): Shape };

/** Schemas are slow to build and large, so a type's is built when it is first wanted. */
export function resourceType<Shape extends z.ZodRawShape>(
  definition: Definition<Shape>,
): ResourceType<SchemaOf<Shape>> {
  let schema: unknown;
  return {
    ...definition,
    get attributes(): SchemaOf<Shape> {
      return (schema ??= section({ ...LIMITS, ...definition.attributes() })) as SchemaOf<Shape>;
    },
  };
}

export function attributeNames(type: ResourceType): string[] {
  return Object.keys(shapeOf(type.attributes) ?? {});
}

/** Paths are contested by every type. Any other name is contested only within its own. */
export function claimName(type: ResourceType, claimed: string): string {
  if (type.single) return `the ${type.name}`;
  return type.claims === "path" && !type.sharesPath ? claimed : `the ${type.name} "${claimed}"`;
}

/** An issue for each of `names` that is given after the first. */
export function atMostOneOf(given: ValueMap, names: string[]): Issue[] {
  const [first, ...others] = names.filter((name) => name in given);
  return others.map((name) => ({
    path: [name],
    part: "key",
    message: `"${name}" cannot go with "${first}". Give one of ${names.join(", ")}`,
  }));
}

/** An issue if `name` is missing from a resource that is not `absent`. */
export function requiredWhenPresent(given: ValueMap, name: string): Issue[] {
  if (name in given || given.state === "absent") return [];
  return [{ path: [], part: "value", message: `"${name}" is required` }];
}

/** An issue unless just one of `names` is given. An `absent` resource may have none. */
export function oneWhenPresent(given: ValueMap, names: string[]): Issue[] {
  if (names.some((name) => name in given) || given.state === "absent") {
    return atMostOneOf(given, names);
  }
  return [{ path: [], part: "value", message: `one of ${names.join(", ")} is required` }];
}

/** An issue if `name` is given where it has no meaning. `why` completes the sentence. */
export function refused(given: ValueMap, name: string, why: string): Issue[] {
  return name in given ? [{ path: [name], part: "key", message: `"${name}" ${why}` }] : [];
}
