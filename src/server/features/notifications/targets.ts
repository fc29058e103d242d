/** From the settings to the targets that they describe. */
import { resolve } from "node:path";
import { EVENT_TYPES, type EventType } from "../../../contract/events.ts";
import type { Notification } from "../../../contract/notifications.ts";
import type { Clock } from "../../../lib/clock.ts";
import { Masker } from "../../../lib/masker.ts";
import { stringsIn } from "../../../lib/values.ts";
import { readAuthority } from "../../platform/authority_file.ts";
import type { Database } from "../../platform/database/database.ts";
import {
  type Integration,
  MAIL_TARGET,
  type Vendor,
} from "../../platform/settings/integrations.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import { caseChannel } from "./cases.ts";
import type { Channel, Kit } from "./channels/channel.ts";
import { poster } from "./channels/http.ts";
import { type Attach, mailChannel, recipientsOf } from "./channels/mail.ts";
import { VENDORS } from "./channels/mod.ts";

export interface Target {
  name: string;
  type: string;
  /** Fit to be shown. */
  address: string;
  events: EventType[];
  channel: Channel;
  /** Keeps its credentials out of the errors that it echoes. */
  masker: Masker;
  /** The digest for which an event waits, if any. */
  digestOf?(type: Notification["type"]): { name: string; everyMs: number } | undefined;
}

interface Deps extends Pick<Kit, "describeHost"> {
  root: string;
  db: Database;
  settings: Pick<Settings, "smtp" | "integrations">;
  attach: Attach;
  clock: Clock;
}

const CREDENTIAL = /key|token|secret|password|code|headers/;

export function targetsOf(deps: Deps): Target[] {
  const { smtp, integrations } = deps.settings;
  const others = integrations.map((integration) => integrationTarget(integration, deps));
  return smtp.host ? [mailTarget(deps), ...others] : others;
}

function mailTarget({ root, settings: { smtp }, attach }: Deps): Target {
  const ca = smtp.ca_file && readAuthority(resolve(root, smtp.ca_file), "smtp.ca_file");
  const { interval: everyMs, events: listed } = smtp.digest;
  return {
    name: MAIL_TARGET,
    type: "smtp",
    address: `${smtp.host}:${smtp.port}`,
    events: EVENT_TYPES.filter((type) =>
      smtp.events[type].enabled && recipientsOf(smtp, type).length > 0
    ),
    channel: mailChannel(smtp, { ca, attach }),
    masker: new Masker([smtp.password ?? ""]),
    digestOf(type): ReturnType<NonNullable<Target["digestOf"]>> {
      const waits = listed.length > 0
        ? listed.some((own) => own === type)
        : type !== "compliance.evidence";
      // Each set of recipients has a digest of its own.
      const name = recipientsOf(smtp, type).toSorted().join();
      return everyMs && waits ? { name, everyMs } : undefined;
    },
  };
}

function integrationTarget<V extends Vendor>(
  { name, type, events, ca_file, settings }: Integration<V>,
  { root, db, describeHost, clock }: Deps,
): Target {
  const ca = ca_file && readAuthority(resolve(root, ca_file), `integrations.${name}.ca_file`);
  const { address, channel } = VENDORS[type](settings, {
    post: poster({ ca, clock }),
    cases: (system) => caseChannel(db, name, system),
    describeHost,
    clock,
  });
  const { origin, pathname, search } = new URL(address);
  const credentials = [...stringsIn(settings)]
    .filter(([, [key]]) => CREDENTIAL.test(String(key))).map(([value]) => value);
  const secretPath = ["webhook", "slack", "teams"].includes(type) ? [pathname, search] : [];
  return {
    name,
    type,
    address: origin,
    events: events.length > 0 ? [...new Set(events)] : [...EVENT_TYPES],
    channel,
    masker: new Masker([...credentials, ...secretPath]),
  };
}
