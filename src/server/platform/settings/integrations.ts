import { z } from "zod/v4";
import { EVENT_TYPES } from "../../../contract/events.ts";
import {
  anyMap,
  asText,
  choice,
  flag,
  integer,
  listOf,
  nonEmptyText,
  parsed,
  section,
} from "../../../lib/scalars.ts";
import { didYouMean } from "../../../lib/suggest.ts";
import { isMap, scalarText, valueAt } from "../../../lib/values.ts";
import { serviceUrl } from "./network.ts";

/** The name of the target that `smtp` makes. */
export const MAIL_TARGET = "mail";

const base = serviceUrl.transform((text) => text.replace(/\/+$/, ""));
/** What goes into a header. A value that was piped into the secrets store may end in a newline. */
const word = asText(z.string().trim().regex(/^[ -~]+$/, "must be one line of ASCII"));
const basic = { username: nonEmptyText.optional(), password: nonEmptyText.optional() };

const instance = parsed(
  "an instance's name, its host or its URL",
  (typed) =>
    /^[\w-]+$/.test(typed)
      ? `https://${typed}.service-now.com`
      : base.safeParse(typed.includes("://") ? typed : `https://${typed}`).data,
);

const COMMON = {
  type: nonEmptyText,
  enabled: flag.prefault(true),
  events: listOf(choice(EVENT_TYPES)).prefault([]),
  ca_file: nonEmptyText.optional(),
};

const VENDORS = {
  webhook: {
    url: serviceUrl,
    secret: nonEmptyText.optional(),
    headers: z.record(z.string().regex(/^[\w-]+$/), word).prefault({}),
  },
  slack: { webhook_url: serviceUrl },
  teams: { webhook_url: serviceUrl },
  pagerduty: { routing_key: word, url: base.prefault("https://events.pagerduty.com") },
  opsgenie: { api_key: word, url: base.prefault("https://api.opsgenie.com") },
  connectwise: {
    base_url: base,
    company_id: word,
    public_key: word,
    private_key: word,
    client_id: word,
    board_id: integer(0),
    customer_id: integer(0),
  },
  autotask: {
    base_url: base,
    username: word,
    secret: word,
    integration_code: word,
    queue_id: integer(0),
    customer_id: integer(0).prefault(0),
  },
  splunk: {
    url: base,
    token: word,
    index: nonEmptyText.optional(),
    source: nonEmptyText.prefault("muster"),
  },
  elasticsearch: {
    url: base,
    index: nonEmptyText.prefault("muster-events"),
    api_key: word.optional(),
    ...basic,
  },
  datadog: {
    api_key: word,
    site: asText(z.string().regex(/^[\w.-]+$/, "must be a site such as datadoghq.eu"))
      .prefault("datadoghq.com"),
    url: base.optional(),
    source: nonEmptyText.prefault("muster"),
  },
  loki: { url: base, tenant_id: word.optional(), bearer_token: word.optional(), ...basic },
  servicenow: {
    instance,
    username: nonEmptyText,
    password: nonEmptyText,
    class: nonEmptyText.prefault("cmdb_ci_server"),
    source: nonEmptyText.prefault("ImportSet"),
  },
};

export type Vendor = keyof typeof VENDORS;
export type SettingsOf<V extends Vendor> = {
  [Own in Vendor]: z.output<z.ZodObject<typeof VENDORS[Own]>>;
}[V];
export type Integration<V extends Vendor = Vendor> =
  & Omit<z.output<z.ZodObject<typeof COMMON>>, "type">
  & { name: string; type: V; settings: SettingsOf<V> };

export const integrationsSettings = anyMap.transform((given, context) =>
  Object.entries(given).flatMap(([name, value]) => readIntegration(name, value, context) ?? [])
).prefault({}).describe(
  "Other systems to tell of events, by name: `{ slack: { webhook_url: secret:server/slack } }`. " +
    "docs/integrations.md has the keys of each.",
);

/** Gives nothing for one that is off, which may lack what it would need. */
function readIntegration(
  name: string,
  given: unknown,
  context: z.RefinementCtx,
): Integration | undefined {
  const refuse = (message: string, ...path: string[]): undefined =>
    void context.addIssue({ code: "custom", path: [name, ...path], message });
  if (!/^\w[\w.-]{0,63}$/.test(name) || name === MAIL_TARGET) {
    return refuse(`must be named with letters, digits, ., - and _, and not "${MAIL_TARGET}"`);
  }
  if (!isMap(given)) return given === null ? undefined : refuse("must be a map");
  const [type, types] = [scalarText(given.type) ?? name, Object.keys(VENDORS)];
  if (!Object.hasOwn(VENDORS, type)) {
    const advice = didYouMean(type, types) || `: one of ${types.join(", ")}`;
    return refuse(`must have a known type, as its name or under "type"${advice}`);
  }
  const shape = { ...COMMON, ...VENDORS[type as Vendor] };
  const off = flag.safeParse(given.enabled).data === false;
  const { data, error } = section(shape).safeParse({ ...given, type });
  for (const issue of error?.issues ?? []) {
    if (issue.code === "unrecognized_keys") {
      for (const key of issue.keys) {
        refuse(`is not a setting of ${type}${didYouMean(key, Object.keys(shape))}`, key);
      }
    } else if (!off) context.addIssue({ ...issue, path: [name, ...issue.path] });
  }
  if (!data || off) return undefined;
  const { type: _, enabled, events, ca_file, ...settings } = data;
  const has = (key: string): boolean => valueAt(settings, [key]) !== undefined;
  if ("password" in shape && has("username") !== has("password")) {
    return refuse("must have both a username and a password, or neither");
  }
  if (has("password") && (has("api_key") || has("bearer_token"))) {
    return refuse("must have a password or a token, not both");
  }
  return { name, type, enabled, events, ca_file, settings } as Integration;
}
