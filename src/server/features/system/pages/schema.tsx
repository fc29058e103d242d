import { type Html, t } from "../../../console/mod.ts";
import type { Schema } from "./operations.ts";

interface Field {
  name: string;
  schema: Schema;
  required: boolean;
}

/** A schema's fields, nested ones under their dotted names. */
export function Fields(
  { title, schema, input }: { title: string; schema: Schema; input?: boolean },
): Html {
  const fields = [...new Map(fieldsOf(schema, "").map((field) => [field.name, field])).values()];
  return (
    <div>
      <h3>{title}</h3>
      {fields.length > 0 && (
        <dl class="pairs">
          {fields.map(({ name, schema, required }) => (
            <div>
              <dt>
                <code>{name}</code>
              </dt>
              <dd>
                <code>{typeOf(schema)}</code>{" "}
                {input && required && <small class="warn inked">{t("required")}</small>}
                {input && schema.default !== undefined && (
                  <small>= {JSON.stringify(schema.default)}</small>
                )}
                {schema.description && <small lang="en">{schema.description}</small>}
              </dd>
            </div>
          ))}
        </dl>
      )}
    </div>
  );
}

function asSchema(value: unknown): Schema {
  return typeof value === "object" && value !== null ? value as Schema : {};
}

function fieldsOf(schema: Schema, prefix: string): Field[] {
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return choices.flatMap((choice) => fieldsOf(asSchema(choice), prefix));
  if (schema.items) return fieldsOf(asSchema(schema.items), `${prefix}[]`);
  return Object.entries(schema.properties ?? {}).flatMap(([key, inner]) => {
    const name = prefix ? `${prefix}.${key}` : key;
    const required = schema.required?.includes(key) ?? false;
    return [{ name, schema: asSchema(inner), required }, ...fieldsOf(asSchema(inner), name)];
  });
}

function typeOf(schema: Schema): string {
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return [...new Set(choices.map((choice) => typeOf(asSchema(choice))))].join(" | ");
  const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (values) return values.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.items) return `${typeOf(asSchema(schema.items)).replace(/.* .*/, "($&)")}[]`;
  return schema.format ?? [schema.type ?? "any"].flat().join(" | ");
}
