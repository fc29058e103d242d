import { z } from "zod/v4";
import { EVENT_TYPES, type EventType } from "../../../contract/events.ts";
import {
  choice,
  durationOfAtLeast,
  flag,
  integer,
  listOf,
  nonEmptyText,
  parsed,
  section,
  text,
} from "../../../lib/scalars.ts";
import { scalarText } from "../../../lib/values.ts";
import { percent } from "./publish.ts";

const ADDRESS = String.raw`[^\s\p{Cc}@<>(),;:"]+@[^\s\p{Cc}@<>(),;:"]+`;
const MAILBOX = new RegExp(
  String.raw`^(${ADDRESS}|("[^\p{Cc}"]*"|[^\p{Cc}<>@,;:"]*) *<${ADDRESS}>)$`,
  "u",
);

const mailbox = parsed(
  "one mail address, such as ops@example.org",
  (typed) => MAILBOX.test(typed) ? typed : undefined,
);

const TOGGLE = { enabled: flag.prefault(true), recipients: listOf(mailbox).prefault([]) };

/** `false` stands for `{ enabled: false }`. */
function toggle<S extends z.ZodType>(schema: S): z.ZodPreprocess<S> {
  return z.preprocess(
    (value) => scalarText(value) === undefined ? value : { enabled: value },
    schema,
  );
}

const plainToggle = toggle(section(TOGGLE));
const toggles = section({
  ...Object.fromEntries(EVENT_TYPES.map((type) => [type, plainToggle])) as Record<
    Exclude<EventType, "convergence.threshold">,
    typeof plainToggle
  >,
  "convergence.threshold": toggle(section({ ...TOGGLE, threshold: percent.prefault(90) })),
});

export const smtpSettings = section({
  host: text.optional().meta({ example: "mail.example.org" })
    .describe("The mail relay. Without one, no mail is sent."),
  port: integer(1, 65535).prefault(587).describe("Its port."),
  from: mailbox.optional().meta({ example: "muster@example.org" })
    .describe("The sender. Required with `host`."),
  username: text.optional().meta({ example: "muster" }).describe("To sign in at the relay."),
  password: text.optional().meta({ example: "secret:server/smtp" }).describe("Its password."),
  tls: flag.prefault(true).describe(
    "Insist on TLS: from the start on port 465, and by STARTTLS on any other. Off, there is none.",
  ),
  ca_file: nonEmptyText.optional().meta({ example: "tls/relay-ca.pem" })
    .describe("The authority to trust for the relay, in place of the public ones."),
  recipients: listOf(mailbox).prefault([]).describe("Who is told, unless an event names others."),
  events: toggles.prefault({}).meta({ whole: true }).describe(
    "By event, `false` or a map of `enabled` and `recipients`. All are on. " +
      "`convergence.threshold` also takes `threshold`, a percentage that holds for every target " +
      "(default 90; 0 is never).",
  ),
  digest: section({
    interval: durationOfAtLeast("1s").optional().meta({ example: "1h" })
      .describe("Collect events, and mail them together this often."),
    events: listOf(choice(EVENT_TYPES)).prefault([])
      .describe("The events that wait for the digest. Empty is all but the evidence."),
  }).refine(({ interval, events }) => interval || events.length === 0, {
    path: ["events"],
    error: "must go with smtp.digest.interval",
  }),
  evidence: section({
    schedule: choice(["weekly", "monthly"]).optional().meta({ example: "monthly" }).describe(
      "Send the compliance report `weekly`, on Monday, or `monthly`, on the first, at 00:00 UTC.",
    ),
    recipients: listOf(mailbox).prefault([]).describe("Who gets it, in place of the others."),
  }),
}).superRefine((smtp, context) => {
  if (!smtp.host) return;
  const refuse = (key: string, message: string): void =>
    context.addIssue({ code: "custom", path: [key], message });
  if (!smtp.from) refuse("from", "is required");
  if (smtp.password && !smtp.username) refuse("password", "must go with smtp.username");
  if (smtp.username && !smtp.password) refuse("username", "must go with smtp.password");
  if (smtp.ca_file && !smtp.tls) refuse("ca_file", "must go with smtp.tls");
  const lists = [smtp, smtp.evidence, ...Object.values(smtp.events)];
  if (lists.every(({ recipients }) => recipients.length === 0)) {
    refuse("host", "must go with smtp.recipients, or with the recipients of some event");
  }
});

export type SmtpSettings = z.output<typeof smtpSettings>;

export const notificationsSettings = section({
  gather: durationOfAtLeast("0").prefault("2s")
    .describe("How long an event waits for others of its type, before people are told."),
  burst: integer(0, 1000).prefault(5).describe(
    "How many events of one type people are told singly within `burst_window`. More are summarised.",
  ),
  burst_window: durationOfAtLeast("1s").prefault("5m")
    .describe("A target gets at most one summary of a type in this time."),
  timeout: durationOfAtLeast("100ms").prefault("30s").describe("For one attempt at a delivery."),
  retry_delay: durationOfAtLeast("10ms").prefault("5s")
    .describe("The wait after a target's first failure. It doubles, up to 15 minutes."),
  give_up_after: durationOfAtLeast("100ms").prefault("24h")
    .describe("A delivery that has not succeeded in this time is listed as failed."),
});

export type NotificationsSettings = z.output<typeof notificationsSettings>;
