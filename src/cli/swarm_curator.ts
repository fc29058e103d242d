import type { Command } from "commander";
import { formatBytes } from "../lib/bytes.ts";
import { paint, print, printFacts, printTable, relativeTime, remark } from "../lib/terminal.ts";
import { listSome } from "../lib/text.ts";
import { server, show, verb } from "./define.ts";

const example = "9f86d081";

export function addCuratorCommands(noun: Command): void {
  verb(noun, "list", { does: "List the artifacts", isDefault: true }).action(async (options) => {
    const { printArtifacts } = await import("../swarm/views.ts");
    show(
      options,
      await (await server()).listArtifacts(),
      ({ artifacts }) => printArtifacts(artifacts),
    );
  });

  verb(noun, "inspect <artifact>", { does: "Show an artifact's entry, and verify it", example })
    .action(async (artifact_id, options) => {
      const artifact = await (await server()).inspectArtifact({ artifact_id });
      (await import("../swarm/catalog.ts")).verifyEntry(artifact.entry, artifact.artifact_id);
      show(
        options,
        artifact,
        ({ name, owner, publisher, latest, blocked, updated_at, entry }) =>
          printFacts({
            Name: name,
            Id: artifact.artifact_id,
            Publisher: `${owner} ed25519:${publisher}`.trim(),
            Signature: paint("green", `good, for entry ${entry.body.serial}`),
            Latest: latest,
            Tags: entry.body.tags.map(({ tag, version }) => `${tag}=${version}`).join(" "),
            Updated: relativeTime(updated_at),
            Blocked: blocked ? paint("red", "yes") : null,
          }),
      );
    });

  verb(noun, "versions <artifact>", { does: "List an artifact's versions and tags", example })
    .action(async (artifact_id, options) =>
      show(
        options,
        await (await server()).artifactVersions({ artifact_id }),
        ({ versions }) =>
          printTable(
            ["VERSION", "TAGS", "PLATFORM", "SIZE", "SHA256", "HOLDERS", "PUSHED"],
            versions.flatMap(({ version, tags, expired, platforms }) =>
              platforms.map(({ os, arch, size, sha256, holders, pushed_at }) => [
                expired ? paint("dim", `${version} (expired)`) : version,
                ...[tags.join(","), `${os}/${arch}`, formatBytes(size), sha256.slice(0, 12)],
                ...[String(holders), relativeTime(pushed_at)],
              ])
            ),
          ),
      )
    );

  verb(noun, "resolve <artifact>", {
    does: "Find a file's digest",
    example: `${example} --tag stable`,
  })
    .option("--tag <tag>", "a tag or a version (default: latest)")
    .option("--os <os>", "such as linux")
    .option("--arch <arch>", "such as amd64")
    .action(async (reference, { json, ...wanted }) => {
      const client = await server();
      const { artifact_id } = await client.inspectArtifact({ artifact_id: reference });
      show(
        { json },
        await client.resolveArtifact({ artifact_id, ...wanted }),
        ({ sha256 }) => print(sha256),
      );
    });

  verb(noun, "blob <sha256> <file>", {
    does: "Download a file through the server",
    example: "DIGEST app.tgz",
  })
    .action(async (sha256: string, output: string, options) => {
      const { save } = await import("./saving.ts");
      await save(await (await server()).artifactBlob({ sha256 }), { ...options, output, sha256 });
    });

  verb(noun, "fleet", { does: "Show who publishes and pulls, and what retention has taken" })
    .action(async (options) =>
      show(
        options,
        await (await server()).curatorFleet(),
        ({ publishers, pullers, blocked, retention }) =>
          printFacts({
            Publishers: listSome(
              publishers.map((own) => own.owner || own.puddle_pubkey.slice(0, 12)),
              20,
            ) || "none",
            Holders: listSome(pullers.map(({ hostname }) => hostname), 20) || "none",
            Blocked: listSome(blocked.map((id) => id.slice(0, 12)), 20) || "none",
            Retention: `${retention.retention}, and the newest ${retention.keep_versions}; ` +
              `${retention.expired_versions} expired`,
            "On the server": formatBytes(retention.server_bytes),
          }),
      )
    );

  verb(noun, "block <artifact>", { does: "Refuse an artifact everywhere", example })
    .action(async (artifact_id, options) =>
      show(options, await (await server()).blockArtifact({ artifact_id }), () => print("Blocked."))
    );
  verb(noun, "unblock <artifact>", { does: "Lift a block", example })
    .action(async (artifact_id, options) =>
      show(
        options,
        await (await server()).unblockArtifact({ artifact_id }),
        () => print("Unblocked."),
      )
    );
  addKeyCommands(noun.command("s3-credentials").description("Keys for the S3 endpoint"));
}

function addKeyCommands(noun: Command): void {
  verb(noun, "create <name>", {
    does: "Make a key, and print it once",
    example: "ci --scope 'write:app-*'",
  })
    .requiredOption("--scope <scope>", "read or write, and after a colon a glob over artifacts")
    .action(async (name, { json, scope }) =>
      show({ json }, await (await server()).createS3Credential({ name, scope }), (made) => {
        print(`AWS_ACCESS_KEY_ID=${made.access_key_id}`);
        print(`AWS_SECRET_ACCESS_KEY=${made.secret_access_key}`);
      })
    );
  verb(noun, "list", { does: "List the keys", isDefault: true }).action(async (options) =>
    show(options, await (await server()).listS3Credentials(), ({ credentials }) => {
      if (credentials.length === 0) return remark("There is no key.");
      printTable(
        ["ACCESS KEY", "NAME", "SCOPE", "CREATED"],
        credentials.map((
          own,
        ) => [own.access_key_id, own.name, own.scope, relativeTime(own.created_at)]),
      );
    })
  );
  verb(noun, "revoke <access-key>", { does: "Revoke a key", example: "MSTR0123456789ABCDEF" })
    .action(async (access_key_id, options) =>
      show(
        options,
        await (await server()).revokeS3Credential({ access_key_id }),
        ({ name }) => print(`Revoked ${name}.`),
      )
    );
}
