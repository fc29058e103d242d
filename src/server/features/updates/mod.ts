import { Buffer } from "node:buffer";
import { api } from "../../../contract/api.ts";
import {
  type Release,
  RELEASE_PURPOSE,
  signedRelease,
  updateOutcomeNotice,
} from "../../../contract/releases.ts";
import { KIB } from "../../../lib/bytes.ts";
import { parseDuration, SECOND } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { type Feature, repeat } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import type { Agents } from "../bootstrap/mod.ts";
import type { Targets } from "../targets/mod.ts";
import { updatesPages } from "./pages/mod.tsx";
import { Staging, type StagingDeps } from "./staging.ts";

export { updatesMigrations } from "./store.ts";

interface Deps extends StagingDeps {
  agents: Agents;
  targets: Targets;
  log: Log;
}

/** Signed builds of the envoy, and having envoys replace themselves with them. */
export function createUpdates(deps: Deps): Feature {
  const { db, link, agents, targets, keys, log } = deps;
  const staging = new Staging(deps);
  const releaseOf = async (os: string, arch: string): Promise<Release> => {
    const build = await agents.describe(os, arch);
    const signature = keys.release.sign(RELEASE_PURPOSE, signedRelease(build));
    return { ...build, signature: Buffer.from(signature).toString("hex") };
  };
  const everyRelease = async (): Promise<Release[]> => {
    const platforms = [...(await agents.digests()).keys()].map((own) => own.split("/"));
    if (platforms.length > 0) {
      return Promise.all(platforms.map(([os, arch]) => releaseOf(os!, arch!)));
    }
    throw new MusterError("conflict", "there is no build in paths.agent_dist to update to");
  };

  link.onConnect(({ envoy }) => staging.remind(envoy));
  link.onNotice(updateOutcomeNotice, ({ envoy }, outcome) => staging.hear(envoy, outcome));
  link.contentSources.push((envoy, sha256) => {
    const wanted = staging.update?.order.releases.find((own) => own.sha256 === sha256);
    if (wanted && staging.isUpdating(envoy)) {
      return chunksOf(agents.require(wanted.os, wanted.arch));
    }
  });

  return {
    pages: updatesPages,
    routes: [
      handle(api.latestAgent, ({ query }) => releaseOf(query.os, query.arch)),
      handle(api.downloadAgent, ({ params, request }) => agents.download(params, request)),
      handle(api.agentSigningKey, () => ({ public_key: keys.release.publicKey })),
      handle(api.getAgentUpdate, () => ({ update: staging.view() })),
      handle(api.startAgentUpdate, async ({ body: { target, batch, timeout }, caller }) => {
        const hosts = await targets.require(target);
        const releases = await everyRelease();
        const order = { id: crypto.randomUUID(), releases, trialMs: parseDuration(timeout)! };
        staging.begin({ order, target, batch }, hosts, caller);
        return staging.view()!;
      }),
      handle(api.cancelAgentUpdate, ({ caller }) => {
        const { update } = staging;
        if (update?.status !== "running") throw new MusterError("conflict", "no update is running");
        db.write((tx) => {
          staging.end(tx, "cancelled", `cancelled by ${caller.name}`);
          tx.audit(caller, "agent.update_cancel", update.target, { id: update.order.id });
        });
        return staging.view()!;
      }),
    ],
    takeOver: (tx, reason) => staging.abandon(tx, reason),
    run: (signal) =>
      repeat({ name: "updating envoys", everyMs: SECOND, log, signal }, () => staging.advance()),
  };
}

function* chunksOf(path: string): Generator<Uint8Array> {
  using file = Deno.openSync(path);
  for (;;) {
    const chunk = new Uint8Array(256 * KIB);
    const length = file.readSync(chunk);
    if (length === null) return;
    yield chunk.subarray(0, length);
  }
}
