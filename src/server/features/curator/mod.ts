import { api } from "../../../contract/api.ts";
import { OCTETS } from "../../../contract/swarm.ts";
import { HOUR } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { clip } from "../../../lib/text.ts";
import { resolve } from "../../../swarm/catalog.ts";
import { envoyActor } from "../../platform/caller.ts";
import { type Feature, repeat } from "../../platform/feature.ts";
import { download } from "../../platform/http/download.ts";
import { handle } from "../../platform/http/handler.ts";
import type { Fallback } from "../../platform/http/router.ts";
import type { SecretBackend } from "../../platform/secrets/backend.ts";
import type { Puddles } from "../puddles/mod.ts";
import { Catalog, type CatalogDeps } from "./catalog.ts";
import { curatorPages } from "./pages/mod.tsx";
import { Relay, type RelayDeps, UPLOADS } from "./relay.ts";
import { Credentials } from "./s3/credentials.ts";
import { S3Endpoint } from "./s3/endpoint.ts";
import { Views } from "./views.ts";

export { curatorMigrations } from "./store.ts";

interface Deps extends CatalogDeps, RelayDeps {
  puddles: Pick<Puddles, "ownerOf">;
  secretBackend: SecretBackend;
  log: Log;
}

/** How many of a file's holders a node is told of. */
const MOST_HOLDERS = 12;

/** The catalogue of artifacts. `s3` answers the requests that are signed as S3's are. */
export function createCurator(deps: Deps): Feature & { s3: Fallback } {
  const { swarm: { tickets, origin }, puddles, clock, log } = deps;
  const catalog = new Catalog(deps);
  const relay = new Relay(deps, catalog);
  const views = new Views(catalog, relay, puddles.ownerOf);
  const credentials = new Credentials(deps);
  const s3 = new S3Endpoint({ ...deps, catalog, relay, credentials });

  return {
    s3: (request, source) => s3.answer(request, source),
    pages: curatorPages,
    keeps: [{ path: UPLOADS }],
    run: (signal) =>
      repeat({ name: "tidying curator's files", everyMs: HOUR, log, signal }, () => {
        relay.collect();
        return s3.collect();
      }),
    routes: [
      handle(api.listArtifacts, () => ({ artifacts: views.list() })),
      handle(api.inspectArtifact, ({ params }) => {
        const { entry } = catalog.require(params.artifact_id);
        return { ...views.summary(entry.body), entry };
      }),
      handle(
        api.artifactVersions,
        ({ params }) => views.versions(catalog.require(params.artifact_id).entry.body),
      ),
      handle(api.resolveArtifact, (context) => {
        tickets.requireReader(context);
        const { artifact_id, ...wanted } = context.query;
        const { body } = catalog.require(artifact_id).entry;
        catalog.requireUnblocked(body);
        const { version, file } = resolve(body, wanted, {
          retention: catalog.retention,
          now: clock(),
        });
        return { artifact_id, name: body.name, ...version, ...file };
      }),
      handle(api.artifactBlob, async (context) => {
        tickets.requireReader(context);
        const { sha256 } = context.params;
        const found = catalog.find((file) => file.sha256 === sha256);
        for (const { listed } of found) catalog.requireUnblocked(listed.entry.body);
        let failure: unknown = new MusterError(
          "notFound",
          `no artifact has the file ${clip(sha256, 64)}`,
        );
        for (const { file } of found) {
          try {
            const store = await relay.storeWith(file);
            const body = ReadableStream.from(origin.paced(store.stream(file.chunks_sha256)));
            const headers = { "content-length": String(file.size) };
            return download(body, { filename: file.filename, type: OCTETS.contentType, headers });
          } catch (error) {
            failure = error;
          }
        }
        throw failure;
      }),
      handle(api.curatorFleet, () => views.fleet()),
      handle(
        api.blockArtifact,
        ({ params, caller }) => catalog.setBlocked(params.artifact_id, true, caller),
      ),
      handle(
        api.unblockArtifact,
        ({ params, caller }) => catalog.setBlocked(params.artifact_id, false, caller),
      ),
      handle(api.createS3Credential, ({ body, caller }) => credentials.create(body, caller)),
      handle(api.listS3Credentials, () => ({ credentials: credentials.list() })),
      handle(
        api.revokeS3Credential,
        ({ params, caller }) => credentials.revoke(params.access_key_id, caller),
      ),

      handle(api.browseCatalog, (context) => {
        tickets.envoyOf(context, "curator");
        return { artifacts: views.list() };
      }, tickets.admits),
      handle(api.getCatalogEntry, (context) => {
        tickets.envoyOf(context, "curator");
        const { entry } = catalog.require(context.params.artifact_id);
        const files = catalog.retained(entry.body).flatMap(({ platforms }) => platforms);
        const holders = files.map(({ chunks_sha256: id }) => [
          id,
          relay.holdersOf(id).map((envoy) => ({
            id: envoy.id,
            rank: Number(envoy.connected) + Math.random(),
          }))
            .sort((a, b) => b.rank - a.rank).slice(0, MOST_HOLDERS).map((own) => own.id),
        ]);
        const blocked = catalog.blocked.has(entry.body.artifact_id);
        return { entry, blocked, holders: Object.fromEntries(holders) };
      }, tickets.admits),
      handle(api.putCatalogEntry, (context) => {
        const envoy = tickets.envoyOf(context, "curator");
        const { name, source } = envoyActor(envoy);
        const by = { name: `${name}:${context.body.user}`, source };
        relay.pushed(envoy, catalog.publish({ entry: context.body.entry, uploaded: false }, by));
        return {};
      }, tickets.admits),
      handle(api.putRelayedBlob, async (context) => {
        await relay.receive(tickets.envoyOf(context, "curator"), context.params.id, context.upload);
        return {};
      }, tickets.admits),
    ],
  };
}
