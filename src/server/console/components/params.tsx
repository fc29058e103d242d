/** Fields for the parameters of a named task or workflow. */
import type { GivenParams } from "../../../contract/tasks.ts";
import { isMap } from "../../../lib/values.ts";
import type { Form } from "../form.ts";
import type { Html } from "../page.ts";
import { t } from "../words.ts";
import { Field, Input } from "./forms.tsx";

type Defaults = Record<string, unknown>;

/** A request cannot give a map, so a parameter that is one keeps its default. */
function editable(
  defaults: Defaults,
): { name: string; usual: string; list: boolean; required: boolean }[] {
  return Object.entries(defaults).filter(([, value]) => ![value].flat().some(isMap)).map((
    [name, value],
  ) => ({
    name,
    usual: [value ?? ""].flat().join("\n"),
    list: Array.isArray(value),
    required: value === null,
  }));
}

export function Params({ defaults }: { defaults: Defaults }): Html | null {
  const fields = editable(defaults).map(({ name, usual, list, required }) =>
    list || usual.includes("\n")
      ? (
        <Field label={name} hint={list ? t("One a line") : undefined}>
          <textarea class="mono" name={`param.${name}`} rows={3}>{usual}</textarea>
        </Field>
      )
      : <Input label={name} class="mono" name={`param.${name}`} value={usual} required={required} />
  );
  return fields.length > 0 ? <div class="fields">{fields}</div> : null;
}

/** Only those that were changed, so that the others keep the types that they were written with. */
export function readParams(form: Form, defaults: Defaults): GivenParams {
  return Object.fromEntries(
    editable(defaults).flatMap(({ name, usual, list }) => {
      const typed = form.exact(`param.${name}`);
      if (!form.fields.has(`param.${name}`) || typed === usual) return [];
      return [[name, list ? typed.split("\n").filter(Boolean) : typed]];
    }),
  );
}
