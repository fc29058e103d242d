/** A JSON Schema of configcrates, for editors. It takes all that `config validate` takes. */
import { z } from "zod/v4";
import { shapeOf, unwrapSchema } from "../../lib/schema_issues.ts";
import { configcrateKeys } from "../tree/configcrate.ts";
import { COMMON_KEYS } from "../tree/resource.ts";
import { RESOURCE_TYPES } from "./mod.ts";

type Schema = Record<string, unknown>;

/** What is known only on the host. */
const DEFERRED = { type: "string", pattern: "\\{[{%]|^secret:" };
const SCALAR = { type: ["string", "number", "boolean"] };
const FLAG_WORDS = {
  type: "string",
  pattern: "^([Yy]es|YES|[Nn]o|NO|[Oo](n|ff)|O(N|FF)|[Tt]rue|TRUE|[Ff]alse|FALSE)$",
};

export function configcrateSchema(): Schema {
  const types = [...RESOURCE_TYPES.values()];
  const resource = {
    type: "object",
    required: ["name", "type"],
    properties: {
      type: { anyOf: types.map(({ name, summary }) => ({ const: name, description: summary })) },
    },
    allOf: types.map(({ name, attributes }) => ({
      if: { required: ["type"], properties: { type: { const: name } } },
      then: mapOf({ ...COMMON_KEYS, ...shapeOf(attributes) }),
    })),
  };
  const whole = mapOf(shapeOf(configcrateKeys)!);
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "A Muster configcrate",
    ...whole,
    properties: { ...whole.properties, resources: { type: ["array", "null"], items: resource } },
  };
}

function mapOf(shape: Record<string, z.ZodType>): Schema & { properties: Schema } {
  const entries = Object.entries(shape);
  return {
    type: "object",
    properties: Object.fromEntries(entries.map(([key, own]) => [key, propertyOf(own)])),
    required: entries.filter(([, own]) => !own.safeParse(undefined).success).map(([key]) => key),
    additionalProperties: false,
  };
}

function propertyOf(schema: z.ZodType): Schema {
  const defaulted = schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault;
  const forms = formsOf(schema);
  return {
    description: schema.description,
    ...defaulted && { default: schema.def.defaultValue },
    ...forms && { anyOf: [...forms, { type: "null" }] },
  };
}

/** The ways in which a value may be typed, or `undefined` if it may be anything. */
function formsOf(schema: z.core.$ZodType): Schema[] | undefined {
  const inner = unwrapSchema(schema);
  if (inner instanceof z.ZodEnum) return [{ enum: inner.options }, DEFERRED];
  if (inner instanceof z.ZodBoolean) return [{ type: "boolean" }, FLAG_WORDS, DEFERRED];
  if (inner instanceof z.ZodString) return [SCALAR];
  if (inner instanceof z.ZodNumber) {
    const range = { minimum: inner.minValue, maximum: inner.maxValue };
    return [{ type: "integer", ...range }, { type: "string", pattern: "^[-+]?\\d+$" }, DEFERRED];
  }
  if (inner instanceof z.ZodArray) {
    const item = formsOf(inner.element);
    return item && [{ type: "array", items: { anyOf: item } }, ...item];
  }
  if (inner instanceof z.ZodRecord) {
    const value = formsOf(inner.valueType);
    return [{ type: "object", additionalProperties: value ? { anyOf: value } : true }, DEFERRED];
  }
  return inner instanceof z.ZodObject ? [mapOf(inner.shape), DEFERRED] : undefined;
}
