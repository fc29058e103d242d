import { basename } from "node:path";
import type { Command } from "commander";
import type { Client } from "../client/client.ts";
import type { PayloadStatus, Recipient } from "../contract/swarm_filecast.ts";
import { formatBytes } from "../lib/bytes.ts";
import { durationArgument } from "../lib/command_line.ts";
import { MusterError, unlessMissing } from "../lib/errors.ts";
import { clearProgress, showProgress } from "../lib/progress_line.ts";
import { confirm } from "../lib/prompts.ts";
import { paint, print, printTable, relativeTime, remark } from "../lib/terminal.ts";
import { count } from "../lib/text.ts";
import { sleep } from "../lib/timers.ts";
import { server, show, verb } from "./define.ts";

const POLL_MS = 300;

export function addFilecastCommands(noun: Command): void {
  verb(noun, "distribute <file>", {
    does: "Send a file to a target, and wait for the hosts that are connected",
    example: "model.bin --target 'gpu-*' --dest /srv/model.bin",
  })
    .requiredOption("--target <target>", "the hosts, also those that come to match it later")
    .option("--dest <path>", "where to put it; it may use {{ hostname }}")
    .option("--mode <octal>", "that file's mode (default: 0644)")
    .option("--no-wait, --detach", "print its digest once the server has it, and do not wait")
    .action(async (path: string, { json, detach, ...request }) => {
      const client = await server();
      const { sha256 } = await upload(client, path, request);
      const status = detach ? await client.payloadStatus({ sha256 }) : await follow(client, sha256);
      show({ json }, status, () => {
        print(sha256);
        if (!detach) printOutcome(status);
      });
      if (status.counts.failed > 0) Deno.exitCode = 1;
    });

  verb(noun, "list", { does: "List the payloads, newest first", isDefault: true })
    .option("--revoked", "include the revoked")
    .action(async ({ json, revoked }) =>
      show({ json }, await (await server()).listPayloads({ json, revoked }), ({ payloads }) => {
        if (payloads.length === 0) return remark("No file has been sent.");
        printTable(
          ["SHA256", "NAME", "SIZE", "TARGET", "HOSTS", "SENT"],
          payloads.map(({ sha256, name, size, target, revoked, counts, total, created_at }) => [
            ...[sha256, name, formatBytes(size), target],
            revoked
              ? "revoked"
              : paint(counts.failed ? "red" : undefined, `${counts.complete}/${total}`),
            relativeTime(created_at),
          ]),
        );
      })
    );

  verb(noun, "match <target>", { does: "Show which hosts would get a file", example: "'web-*'" })
    .action(async (target, options) =>
      show(options, await (await server()).matchPayloadTarget({ target }), (matched) => {
        for (const { hostname, enabled } of matched.envoys) {
          print(hostname, enabled ? "" : paint("yellow", " (filecast is off there)"));
        }
        remark(`${count(matched.count, "host")} would get it.`);
      })
    );

  verb(noun, "status <sha256>", { does: "Show how far a payload has come", example: "9f86d081" })
    .action(async (sha256, options) =>
      show(options, await (await server()).payloadStatus({ sha256 }), printRecipients)
    );

  verb(noun, "broken", { does: "List the payloads that have failed somewhere, or are held up" })
    .action(async (options) =>
      show(options, await (await server()).brokenPayloads(), ({ payloads }) => {
        if (payloads.length === 0) remark("Nothing is broken.");
        for (const payload of payloads) {
          print(
            paint("bold", `${payload.sha256.slice(0, 12)} ${payload.name}`),
            `: ${payload.reasons.join("; ")}`,
          );
          printRecipients(payload);
        }
      })
    );

  verb(noun, "revoke <sha256>", { does: "Have every host remove a payload", example: "9f86d081" })
    .option("-y, --yes", "do not ask")
    .action(async (reference, options) => {
      const client = await server();
      const { sha256, name, total } = await client.payloadStatus({ sha256: reference });
      await confirm(`Remove ${name} from ${count(total, "host")}?`, options);
      show(options, await client.revokePayload({ sha256 }), () => print(`Revoked ${name}.`));
    });

  verb(noun, "purge", { does: "Forget revoked payloads", example: "--older-than 30d" })
    .option("--older-than <duration>", "only those revoked this long ago", durationArgument)
    .action(async ({ json, olderThan }) =>
      show(
        { json },
        await (await server()).purgePayloads({ older_than: olderThan }),
        ({ purged }) => {
          print(`Purged ${count(purged, "payload")}.`);
        },
      )
    );
}

async function upload(
  client: Client,
  path: string,
  request: { target: string },
): Promise<{ sha256: string }> {
  const stats = unlessMissing(() => Deno.statSync(path));
  if (!stats?.isFile) throw new MusterError("invalid", `${path} is not a file`);
  const { chunkCount, readChunk } = await import("../swarm/chunks.ts");
  const { size } = stats;
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for (let index = 0, total = chunkCount(size); index < total; index++) {
      showProgress(`Uploading: ${Math.floor(100 * index / total)}% of ${formatBytes(size)}`);
      yield await readChunk(path, index);
    }
  }
  return await client.distributePayload({
    ...request,
    name: basename(path),
    size,
    upload: chunks(),
  })
    .finally(clearProgress);
}

/** A host that is paused, or in maintenance, says so and is not waited for. */
function isAwaited({ state, connected, error }: Recipient): boolean {
  return connected && !error && (state === "pending" || state === "fetching");
}

async function follow(client: Client, sha256: string): Promise<PayloadStatus> {
  try {
    for (;; await sleep(POLL_MS)) {
      const status = await client.payloadStatus({ sha256 });
      const { envoys, size, total, counts, revoked } = status;
      if (revoked || !envoys.some(isAwaited)) return status;
      const share = envoys.reduce((sum, { bytes }) => sum + bytes, 0) / (size * total || 1);
      showProgress(
        `${counts.complete} of ${count(total, "host")} have it: ${Math.floor(100 * share)}%`,
      );
      await sleep(total / 5);
    }
  } finally {
    clearProgress();
  }
}

function printOutcome(status: PayloadStatus): void {
  const left = status.envoys.filter(({ state }) => state !== "complete");
  if (left.length > 0) printRecipients({ ...status, envoys: left });
  const later = left.length > 0 ? " The rest keep trying, or get it when they are back." : "";
  remark(
    `${status.name} is on ${status.counts.complete} of ${count(status.total, "host")}.${later}`,
  );
}

function printRecipients({ envoys, size }: PayloadStatus): void {
  printTable(
    ["HOSTNAME", "STATE", "HAS", "DETAIL"],
    envoys.map(({ hostname, state, connected, bytes, error, dest }) => [
      hostname,
      paint(state === "complete" ? "green" : state === "failed" ? "red" : "yellow", state),
      `${size ? Math.floor(100 * bytes / size) : 100}%`,
      error || (connected || state === "complete" ? dest ?? "" : "not connected"),
    ]),
  );
}
