/** What a program that was written against one OpenAPI document would trip over in another. */

const LEAST = ["minimum", "exclusiveMinimum", "minLength", "minItems"];
const MOST = ["maximum", "exclusiveMaximum", "maxLength", "maxItems"];
const choicesOf = (schema) => schema.anyOf ?? schema.oneOf ?? [schema];
const valuesOf = (schema) => schema.enum ?? ("const" in schema ? [schema.const] : undefined);

/** `sent` is true of a request, which may take more than it did. A response may say more. */
function* inSchema(old, now, at, sent) {
  if (!now) return yield `${at} is gone`;
  if (choicesOf(old).length > 1 || choicesOf(now).length > 1) {
    const fits = (a, b) => inSchema(a, b, at, sent).next().done;
    const kept = sent
      ? choicesOf(old).every((a) => choicesOf(now).some((b) => fits(a, b)))
      : choicesOf(now).every((b) => choicesOf(old).some((a) => fits(a, b)));
    return kept || (yield `${at} has other forms`);
  }
  const [narrow, wide] = sent ? [old.type, now.type] : [now.type, old.type];
  if (wide && String(narrow) !== String(wide) && !(narrow === "integer" && wide === "number")) {
    return yield `${at} is of another type`;
  }
  if (sent) {
    if (valuesOf(now) && !valuesOf(old)?.every((own) => valuesOf(now).includes(own))) {
      yield `${at} takes fewer values`;
    }
    const tighter = LEAST.some((key) => now[key] > (old[key] ?? -Infinity)) ||
      MOST.some((key) => now[key] < (old[key] ?? Infinity));
    if (tighter) yield `${at} has a tighter limit`;
    if ("default" in old && JSON.stringify(old.default) !== JSON.stringify(now.default)) {
      yield `${at} has another default`;
    }
  }
  const [must, had] = sent ? [now, old] : [old, now];
  for (const name of must.required ?? []) {
    if (!had.required?.includes(name)) {
      yield `${at}.${name} ${sent ? "is now required" : "may be missing"}`;
    }
  }
  for (const [name, part] of Object.entries(old.properties ?? {})) {
    yield* inSchema(part, now.properties?.[name], `${at}.${name}`, sent);
  }
  for (const key of ["items", "additionalProperties"]) {
    if (typeof old[key] === "object") yield* inSchema(old[key], now[key], `${at}[]`, sent);
  }
}

function* inOperation(old, now, at) {
  if (!now) return yield `${at} is gone`;
  if (old["x-access"] !== now["x-access"]) yield `${at} has another access rule`;
  const asObject = ({ parameters }) => ({
    properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])),
    required: parameters.filter(({ required }) => required).map(({ name }) => name),
  });
  yield* inSchema(asObject(old), asObject(now), `${at} query`, true);
  for (const [type, { schema }] of Object.entries(old.requestBody?.content ?? {})) {
    yield* inSchema(schema, now.requestBody?.content[type]?.schema, `${at} body`, true);
  }
  for (const [status, { content }] of Object.entries(old.responses)) {
    for (const [type, media] of Object.entries(content)) {
      const key = "x-event-data" in media ? "x-event-data" : "schema";
      yield* inSchema(
        media[key],
        now.responses[status]?.content[type]?.[key],
        `${at} ${status}`,
        false,
      );
    }
  }
}

export function breakingChanges(old, now) {
  return Object.entries(old.paths).flatMap(([path, methods]) =>
    Object.entries(methods).flatMap(([method, operation]) => [
      ...inOperation(operation, now.paths[path]?.[method], `${method.toUpperCase()} ${path}`),
    ])
  );
}
