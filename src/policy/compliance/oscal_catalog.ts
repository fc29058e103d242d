/** A framework from an OSCAL catalog. Only the ids and titles of its controls are taken. */
import { z } from "zod/v4";
import { asText, text } from "../../lib/scalars.ts";
import { checkSchema } from "../../lib/schema_issues.ts";
import { count } from "../../lib/text.ts";
import { controlKey } from "./control_id.ts";
import { type Control, CONTROL_ID, type Framework, MOST_CONTROLS } from "./framework.ts";

interface Group {
  controls?: OscalControl[];
  groups?: Group[];
}
interface OscalControl extends Group {
  id: string;
  title: string;
  props?: { name: string; value: string }[];
}

const control: z.ZodType<OscalControl, unknown> = z.object({
  id: asText(z.string().regex(CONTROL_ID, "must be an id of at most 64 characters")),
  title: text,
  props: z.array(z.object({ name: text, value: text })).optional(),
  controls: z.lazy(() => z.array(control)).optional(),
});
const group: z.ZodType<Group, unknown> = z.object({
  controls: z.array(control).optional(),
  groups: z.lazy(() => z.array(group)).optional(),
});
const catalogFile = z.object({
  catalog: z.object({
    metadata: z.object({ title: text, version: text.optional() }),
    controls: z.array(control).optional(),
    groups: z.array(group).optional(),
  }),
});

/** Throws what is wrong with it. */
export function readCatalog(slug: string, source: string, value: unknown): Framework {
  const checked = checkSchema(catalogFile, value, "an OSCAL catalog");
  if (!checked.ok) throw new Error(checked.issues[0]!.message);
  const { catalog } = checked.value;
  const controls = new Map<string, Control>();
  for (const { id, title } of standingControls(catalog)) {
    if (controls.has(controlKey(id))) throw new Error(`the control "${id}" is there twice`);
    controls.set(controlKey(id), { id, title: oneLine(title), checks: [] });
  }
  if (controls.size === 0 || controls.size > MOST_CONTROLS) {
    throw new Error(`a framework must have from 1 to ${MOST_CONTROLS} controls`);
  }
  const { title, version } = catalog.metadata;
  const covers = `${count(controls.size, "control")} of an OSCAL catalog` +
    (version ? `, version ${version}.` : ".");
  return { slug, title: oneLine(title), covers, source, controls };
}

/** Each control, followed by its enhancements. Withdrawn ones are left out. */
function* standingControls({ controls = [], groups = [] }: Group): Generator<OscalControl> {
  for (const own of controls) {
    const status = own.props?.find(({ name }) => name === "status")?.value.toLowerCase();
    if (status !== "withdrawn") yield own;
    yield* standingControls(own);
  }
  for (const own of groups) yield* standingControls(own);
}

function oneLine(title: string): string {
  return title.replace(/\s+/g, " ").trim();
}
