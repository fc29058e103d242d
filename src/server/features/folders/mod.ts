import { api } from "../../../contract/api.ts";
import type { Report } from "../../../contract/swarm.ts";
import {
  type FileList,
  filesQuestion,
  FOLDER_KINDS,
  type FolderFleet,
  type FolderKind,
  type Kin,
} from "../../../contract/swarm_sync.ts";
import { type Clock, timestamp } from "../../../lib/clock.ts";
import { SECOND } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import { clip, count, listSome } from "../../../lib/text.ts";
import type { Actor } from "../../platform/caller.ts";
import { type Finding, pass, skip, warn } from "../../platform/checks.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Envoy, Registry } from "../envoys/mod.ts";
import type { Questions } from "../link/mod.ts";
import type { Puddles } from "../puddles/mod.ts";
import type { Substrate } from "../swarm/mod.ts";
import { Kinship } from "./kinship.ts";
import { type Account, meshesOf } from "./meshes.ts";
import { foldersPages } from "./pages/mod.tsx";

interface Deps {
  db: Database;
  envoys: Registry;
  swarm: Substrate;
  puddles: Puddles;
  questions: Questions;
  settings: Pick<Settings, "swarm">;
  clock: Clock;
}

interface Listing {
  params: { id: string; user: string };
  query: { offset: number; limit: number };
  caller: Actor;
}

/** Tells envoys where else their users' puddles are, and shows how their folders stand. */
export function createFolders(deps: Deps): Feature {
  const { db, envoys, swarm: { hub, gates }, puddles, questions, settings, clock } = deps;
  const accountsOn = (envoy: Envoy, report: Report | undefined): Account[] =>
    puddles.proven(envoy, report?.puddles ?? []).map((puddle) => ({
      ...{ envoy, puddle },
      folders: report!.folders
        .filter(({ user, kind }) => user === puddle.user && gates.admits(envoy, kind)),
    }));
  const kinOn = (envoy: Envoy): Kin[] => {
    const kinds = FOLDER_KINDS.filter((kind) => gates.admits(envoy, kind));
    return accountsOn(envoy, kinds.length > 0 ? hub.reportOf(envoy) : undefined)
      .map(({ puddle: { key, user }, folders }) => ({
        ...{ key, user, envoy_id: envoy.id, hostname: envoy.hostname },
        kinds: folders.map(({ kind }) => kind),
      }));
  };
  const kinship = new Kinship();
  const reconsider = (envoy: Envoy): void =>
    hub.refresh(kinship.set(envoy.id, kinOn(envoy)).map((id) => envoys.require(id)));
  for (const [envoy] of hub.reports()) kinship.set(envoy.id, kinOn(envoy));
  hub.listeners.push(reconsider);
  envoys.onChange((envoy, changes) => "revokedAt" in changes && reconsider(envoy));
  const trash = Object.fromEntries(FOLDER_KINDS.map((kind) => {
    const { trash_size: bytes, trash_retention: ms } = settings.swarm[kind];
    return [kind, { bytes, ms }];
  }));
  hub.contributors.push(({ id }) => ({ kin: kinship.of(id), trash }));

  const fleet = (kind: FolderKind): FolderFleet => {
    const accounts = hub.reports().flatMap(([envoy, report]) => accountsOn(envoy, report));
    const meshes = meshesOf(accounts, kind, puddles.ownerOf);
    const totals = {
      meshes: meshes.length,
      envoys: new Set(meshes.flatMap(({ envoys }) => envoys.map((own) => own.envoy_id))).size,
      out_of_sync: meshes.filter(({ in_sync }) => !in_sync).length,
    };
    return { generated_at: timestamp(clock()), meshes, totals };
  };
  const files = async (
    kind: FolderKind,
    { params: { id, user }, query, caller }: Listing,
  ): Promise<FileList & { envoy_id: string; hostname: string; user: string }> => {
    const envoy = envoys.require(id);
    const { hostname } = envoy;
    const known = accountsOn(envoy, hub.reportOf(envoy)).flatMap(({ folders }) => folders)
      .some((own) => own.user === user && own.kind === kind);
    if (!known) {
      throw new MusterError("notFound", `"${clip(user, 80)}" has no ${kind} on ${hostname}`);
    }
    const list = await questions.pose(filesQuestion, { kind, user, ...query }, 30 * SECOND)(envoy);
    const about = { envoy_id: envoy.id, user };
    db.write((tx) => tx.audit(caller, `swarm.${kind}.files_listed`, `${user}@${hostname}`, about));
    return { ...about, hostname, ...list };
  };
  const check = (): Finding => {
    const kinds = FOLDER_KINDS.filter((kind) => gates.ajar.includes(kind));
    if (kinds.length === 0) return skip("longdrawer and lockbox are off");
    const copies = kinds.flatMap((kind) =>
      fleet(kind).meshes.flatMap(({ envoys }) => envoys.map((own) => ({ ...own, kind })))
    );
    const stopped = copies.filter(({ state }) => state !== "idle" && state !== "syncing")
      .map(({ kind, user, hostname, state }) => `${user}'s ${kind} on ${hostname} (${state})`);
    if (stopped.length === 0) return pass(`${count(copies.length, "folder")}, none stopped`);
    const advice = 'Its owner sees why with "muster-envoy longdrawer status", or "lockbox status".';
    return warn(`not syncing: ${listSome(stopped, 3)}`, advice);
  };

  return {
    pages: foldersPages,
    checks: [{ name: "synced folders", scope: "fleet", run: check }],
    routes: [
      handle(api.longdrawerFleet, () => fleet("longdrawer")),
      handle(api.lockboxFleet, () => fleet("lockbox")),
      handle(api.longdrawerFiles, async (context) => {
        const list = await files("longdrawer", context);
        return { ...list, files: list.files.map(({ name, ...own }) => ({ path: name, ...own })) };
      }),
      handle(api.lockboxFiles, async (context) => {
        const list = await files("lockbox", context);
        return { ...list, files: list.files.map(({ name, ...own }) => ({ id: name, ...own })) };
      }),
    ],
  };
}
