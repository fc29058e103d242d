import { z } from "zod/v4";
import { api } from "../../src/contract/api.ts";
import { ROLE_PERMISSIONS, ROLES } from "../../src/contract/permissions.ts";
import { describeAccess, type Route } from "../../src/contract/route.ts";
import { shapeOf } from "../../src/lib/schema_issues.ts";
import { LIMITS } from "../../src/policy/resources/limits.ts";
import { RESOURCE_TYPES, type ResourceType } from "../../src/policy/resources/mod.ts";
import { FILTERS, TAGS } from "../../src/policy/template/engine.ts";
import { COMMON_KEYS } from "../../src/policy/tree/resource.ts";
import { describeSettings, exampleSettings } from "../../src/server/platform/settings/reference.ts";
import { commandsPage } from "./commands.ts";
import { routeIndex } from "./route_index.ts";
import { code, generatedPage, table } from "./markdown.ts";

/** Every file that is written from the schemas, by its path in the repository. */
export function generatedFiles(): Record<string, string> {
  return {
    "server.yaml.example": exampleSettings(),
    "docs/reference/settings.md": settingsPage(),
    "docs/reference/resources.md": resourcesPage(),
    "docs/reference/api.md": apiPage(),
    "docs/reference/commands.md": commandsPage(),
    "src/contract/gen/route_index.ts": routeIndex(),
  };
}

function settingsPage(): string {
  return generatedPage(
    "Settings",
    "The server reads `server.yaml` from its working folder, or the file that `VIGO_CONFIG_FILE` " +
      "names. Relative paths start at that file's folder. A duration is written as `500ms`, `30s`, " +
      "`1h30m` or `7d`. An unknown key stops the server from starting.",
    table(
      ["Key", "Default", "Meaning"],
      describeSettings().map((
        { path, usual, description },
      ) => [code(path.join(".")), code(usual), description]),
    ),
  );
}

function keysTable(shape: Record<string, z.ZodType>): string {
  const rows = Object.entries(shape).map(([key, schema]) => {
    const defaulted = schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault;
    const usual = defaulted
      ? JSON.stringify(schema.def.defaultValue).replace(/^"|"$/g, "")
      : undefined;
    return [
      code(key),
      schema.safeParse(undefined).success ? code(usual) : "required",
      schema.description ?? "",
    ];
  });
  return table(["Key", "Default", "Meaning"], rows);
}

function typeSection({ name, summary, example, attributes }: ResourceType): string {
  const yaml = `- name: example\ntype: ${name}\n${example}`.replaceAll("\n", "\n  ");
  const own = Object.entries(shapeOf(attributes) ?? {})
    .filter(([, schema]) => !Object.values<z.ZodType>(LIMITS).includes(schema));
  return [
    `## ${name}`,
    summary,
    `\`\`\`yaml\n${yaml}\n\`\`\``,
    keysTable(Object.fromEntries(own)),
  ].join("\n\n");
}

function resourcesPage(): string {
  return generatedPage(
    "Resources",
    "[Stacks](../stacks.md) explains the language around them. Every resource takes these keys:",
    keysTable({ ...COMMON_KEYS, ...LIMITS }),
    ...[...RESOURCE_TYPES.values()].map(typeSection),
    "## Template tags and filters",
    `Tags: ${TAGS.map(code).join(", ")}.`,
    `Filters: ${FILTERS.map(code).join(", ")}.`,
  );
}

function apiPage(): string {
  return generatedPage(
    "REST API",
    "Send a token as `Authorization: Bearer svct_...`, or a session's cookie. " +
      "Without either the answer is 401, and with " +
      "too weak a role 403. `/api/v1/openapi.json` and `deno task openapi` give every field.",
    'An error is `{"message": ...}`, sometimes with a `hint`. A JSON body may be 1 MiB and nest ' +
      "64 deep. Where a path has an envoy's or a user's `{id}`, the name works too.",
    "## Roles",
    table(
      ["Role", "Permissions"],
      ROLES.map((role) => [role, ROLE_PERMISSIONS[role].map(code).join(", ")]),
    ),
    "## Routes",
    table(
      ["Route", "Access", "Purpose"],
      Object.values<Route>(api).map(({ method, path, access, summary }) => [
        code(`${method} ${path}`),
        describeAccess(access),
        summary,
      ]),
    ),
  );
}
