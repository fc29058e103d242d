import { openApiDocument } from "../../src/contract/openapi.ts";
import { envoyCommands } from "../../src/envoy/commands/mod.ts";
import { pathOf } from "../../src/lib/command_line.ts";
import { shapeOf } from "../../src/lib/schema_issues.ts";
import { RESOURCE_TYPES } from "../../src/policy/resources/mod.ts";
import { FILTERS, TAGS } from "../../src/policy/template/engine.ts";
import { COMMON_KEYS } from "../../src/policy/tree/resource.ts";
import { describeSettings } from "../../src/server/platform/settings/reference.ts";
import { leavesOf, MUSTER } from "../reference/commands.ts";

/** What programs are written against: the API, and the names of commands, settings and the language. */
export function surface(): { openapi: object; names: string[] } {
  const commands = [MUSTER, envoyCommands()].flatMap(leavesOf).flatMap((command) =>
    ["", ...command.options.flatMap(({ short, long }) => [short ?? [], long ?? []].flat())]
      .map((flag) => `${pathOf(command)} ${flag}`.trim())
  );
  const resources = [...RESOURCE_TYPES.values()].flatMap(({ name, attributes }) =>
    Object.keys({ ...COMMON_KEYS, ...shapeOf(attributes) }).map((key) => `resource ${name}.${key}`)
  );
  return {
    openapi: JSON.parse(JSON.stringify(openApiDocument())),
    names: [
      ...commands,
      ...resources,
      ...describeSettings().map(({ path }) => `setting ${path.join(".")}`),
      ...[...TAGS, ...FILTERS].map((name) => `template ${name}`),
    ],
  };
}
