import { Buffer } from "node:buffer";
import { Socket } from "node:net";
import { type Notification, TEST_EVENT } from "../../../../contract/notifications.ts";
import { describeError } from "../../../../lib/errors.ts";
import { sha256 } from "../../../../lib/digest.ts";
import { valueAt } from "../../../../lib/values.ts";
import type { SmtpSettings } from "../../../platform/settings/smtp.ts";
import { messageOf, withLink } from "../wording.ts";
import { type Channel, Undelivered } from "./channel.ts";

export interface Attachment {
  filename: string;
  contentType: string;
  content: Uint8Array;
}

/** The files that go with a mail of these events. */
export type Attach = (events: Notification[]) => Promise<Attachment[]>;

const IMPLICIT_TLS_PORT = 465;
const MOST_LINES = 200;

export function recipientsOf(smtp: SmtpSettings, type: Notification["type"]): string[] {
  if (type === TEST_EVENT) {
    const lists = [smtp, smtp.evidence, ...Object.values(smtp.events)];
    return lists.find(({ recipients }) => recipients.length > 0)!.recipients;
  }
  const lists = [type === "compliance.evidence" && smtp.evidence, smtp.events[type]];
  return (lists.find((own) => own && own.recipients.length > 0) || smtp).recipients;
}

/** Plain text, so that nothing from a host can be markup. */
export function mailChannel(
  smtp: SmtpSettings,
  { ca, attach }: { ca?: string; attach: Attach },
): Channel {
  const { host, port, tls, from, username: user, password: pass } = smtp;
  const domain = /@([\w.-]+)>?$/.exec(from ?? "")?.[1] ?? "muster.invalid";
  return {
    batch: "summary",
    async send(events, signal): Promise<void> {
      const { createTransport } = await import("../../../platform/libraries/mail.ts");
      const message = messageOf(events, MOST_LINES);
      const { type, state, condition } = events[0]!;
      // The same in each attempt, so that a mailbox can drop a repeat.
      const own = `<${sha256(events.map(({ id }) => id).join()).slice(0, 32)}@${domain}>`;
      const thread = events.length === 1 && condition ? `<${condition.id}@${domain}>` : undefined;
      const mail = {
        from,
        to: recipientsOf(smtp, type),
        subject: `[Muster] ${message.title}`,
        text: `${withLink(message)}\n`,
        messageId: state === "raised" && thread ? thread : own,
        inReplyTo: state === "cleared" ? thread : undefined,
        headers: { "Auto-Submitted": "auto-generated" },
        attachments: (await attach(events))
          .map((file) => ({ ...file, content: Buffer.from(file.content) })),
      };
      signal.throwIfAborted();
      // The library takes no signal, so the socket is ours to end.
      const socket = new Socket().on("error", () => {});
      const aborted = Promise.withResolvers<never>();
      signal.addEventListener("abort", () => aborted.reject(signal.reason));
      const transport = createTransport({
        host,
        port,
        socket,
        secure: tls && port === IMPLICIT_TLS_PORT,
        requireTLS: tls,
        ignoreTLS: !tls,
        tls: ca ? { ca } : {},
        auth: user ? { user, pass } : undefined,
        disableFileAccess: true,
        disableUrlAccess: true,
      });
      const { rejected } = await Promise.race([transport.sendMail(mail), aborted.promise])
        .catch((error) => {
          const final = Number(valueAt(error, ["responseCode"])) >= 500;
          throw new Undelivered(describeError(error), { final });
        }).finally(() => socket.destroy());
      if (rejected.length === 0) return;
      const refusal = `the relay refused ${rejected.join(", ")}, and took it for the others`;
      throw new Undelivered(refusal, { final: true });
    },
  };
}
