/** Holds what the server answers to what its OpenAPI document promises. */
import assert from "node:assert/strict";
import { Ajv2020 } from "ajv/dist/2020.js";
import { createClient } from "../../src/client/client.ts";
import { api } from "../../src/contract/api.ts";
import { openApiDocument } from "../../src/contract/openapi.ts";

const ajv = new Ajv2020({
  strict: false,
  formats: { "date-time": /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+)$/ },
  logger: false,
  // Redocly checks the schemas themselves, and each validator runs only a few times.
  meta: false,
  validateSchema: false,
  code: { optimize: false },
});
const validators = new Map();

/** The document leaves room for later fields. Today's server must send none that it does not name. */
function closed(_key, schema) {
  const open = schema?.type === "object" && schema.properties &&
    !("additionalProperties" in schema);
  return open ? { ...schema, additionalProperties: false } : schema;
}

function validatorOf(route) {
  const { paths } = openApiDocument((own) => own === route);
  const { content } = paths[route.path][route.method.toLowerCase()].responses[route.status ?? 200];
  const json = route.response.contentType ? undefined : content["application/json"].schema;
  const schema = json ?? content[route.response.contentType]["x-event-data"];
  return schema && ajv.compile(JSON.parse(JSON.stringify(schema, closed)));
}

/** Throws unless this is a route's JSON response, or one of its events. */
export function assertDocumented(route, answer) {
  if (!validators.has(route)) validators.set(route, validatorOf(route));
  const valid = validators.get(route);
  if (!valid || valid(answer)) return;
  const why = valid.errors.map(({ instancePath, message, params }) =>
    `${instancePath} ${message} ${JSON.stringify(params)}`
  );
  assert.fail(`${route.method} ${route.path} departs from its schema: ${why.join("; ")}`);
}

async function* checkedEvents(route, events) {
  for await (const event of events) {
    assertDocumented(route, event);
    yield event;
  }
}

export function checkedClient(connection) {
  const methods = Object.entries(createClient(connection)).map(([name, call]) => [
    name,
    async (input) => {
      const [route, answer] = [api[name], await call(input)];
      if (route.response.event) return checkedEvents(route, answer);
      assertDocumented(route, answer);
      return answer;
    },
  ]);
  return Object.fromEntries(methods);
}
