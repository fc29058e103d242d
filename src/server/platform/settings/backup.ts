import { AGE_RECIPIENT } from "../../../lib/age.ts";
import { durationOfAtLeast, integer, nonEmptyText, parsed, section } from "../../../lib/scalars.ts";
import { webUrl } from "./network.ts";

export const REPLICA_URL = /^(s3:\/\/[a-z0-9][a-z0-9.-]+(\/[\w./-]*)?|file:\/\/\/[^?#]+)$/;

export const backupSettings = section({
  dir: nonEmptyText.prefault("backups").describe("Where `muster backup snapshot` writes."),
  keep: integer(0).prefault(0).describe("How many snapshots stay there. 0 is all."),
  url: parsed("s3://BUCKET/PREFIX or file:///FOLDER", (text) => REPLICA_URL.exec(text)?.[0])
    .optional().meta({ example: "s3://acme-backups/muster" })
    .describe("Where Litestream keeps a replica: `s3://BUCKET/PREFIX` or `file:///FOLDER`."),
  recovery_recipient: parsed("an age recipient, age1...", (text) => AGE_RECIPIENT.exec(text)?.[0])
    .optional().meta({ example: "age1..." }).describe(
      "The public half of the recovery key, from `muster backup keygen`. Keys, secrets and " +
        "documents go beside the replica encrypted to it, and without it do not go at all.",
    ),
  endpoint: webUrl.optional().meta({ example: "https://minio.example.org:9000" })
    .describe("An S3 server other than Amazon's."),
  region: nonEmptyText.prefault("us-east-1").describe("The bucket's region."),
  access_key_id: nonEmptyText.optional().meta({ example: "secret:server/s3-id" })
    .describe("Without it, `AWS_ACCESS_KEY_ID`. No instance role is looked for."),
  secret_access_key: nonEmptyText.optional().meta({ example: "secret:server/s3-key" })
    .describe("Without it, `AWS_SECRET_ACCESS_KEY`."),
  retention: durationOfAtLeast("1m").prefault("7d")
    .describe("How far back the replica can be restored."),
  sync_interval: durationOfAtLeast("100ms").prefault("1s").describe("How often changes are sent."),
}).superRefine((given, context) => {
  for (
    const key of ["recovery_recipient", "endpoint", "access_key_id", "secret_access_key"] as const
  ) {
    if (given[key] === undefined || given.url !== undefined) continue;
    context.addIssue({ code: "custom", path: [key], message: 'needs "url"' });
  }
});
