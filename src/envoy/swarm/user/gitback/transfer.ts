/** Moves objects between the user's repository and the node's. */
import { createReadStream } from "node:fs";
import { resolve } from "node:path";
import { MOST_UPDATES } from "../../../../contract/swarm_gitback.ts";
import { MIB } from "../../../../lib/bytes.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { type Author, signEnvelope } from "../../../../swarm/gitback/envelopes.ts";
import type { Git } from "../../../../swarm/gitback/git.ts";
import type { RefChange } from "../../../../swarm/gitback/refs.ts";
import { holderOf, signingWith } from "../../../../swarm/gitback/tokens.ts";
import { forGitback, type OpenProject } from "../../gitback_verbs.ts";
import { saveParcel } from "../../parcel_transfer.ts";
import { deputyOf } from "../deputy.ts";
import { Helper } from "../helper.ts";
import { chainIn, type Session, type Spread, warnOfDepth } from "./session.ts";

export interface Remote {
  session: Session;
  project: OpenProject;
}

const MOST_HAVES = 1000;

export async function fetchObjects(
  { session: { node }, project }: Remote,
  git: Git,
  wants: string[],
): Promise<void> {
  const recent = ["for-each-ref", "--sort=-committerdate", `--count=${MOST_HAVES}`];
  const { lines } = await git.run([...recent, "--format=%(objectname)"]);
  const id = project.project_id;
  const parcel = await node.call(forGitback.download, { id, wants, haves: lines });
  await withBundle(async (path) => {
    await saveParcel(node, parcel, path);
    await git.unbundle(path);
  });
}

/** What git would say against a change, if anything. */
export async function objectionTo(
  git: Git,
  { name, oid, old, force }: RefChange,
): Promise<string | undefined> {
  if (!oid || !old || force) return undefined;
  if (name.startsWith("refs/tags/")) return "already exists";
  if (await git.contains(oid, old)) return undefined;
  return (await git.resolve([old]))[0] ? "non-fast-forward" : "fetch first";
}

export async function pushChanges(remote: Remote, git: Git, changes: RefChange[]): Promise<Spread> {
  const { session: { node }, project } = remote;
  const id = project.project_id;
  warnOfDepth(chainIn(project), "your");
  const wants = changes.flatMap(({ oid }) => oid ?? []);
  if (wants.some((oid) => oid.length !== 40)) {
    throw new MusterError("invalid", "gitback takes only repositories whose ids are SHA-1");
  }
  await withBundle(async (path) => {
    await git.bundle(path, { wants, haves: project.refs.map(({ oid }) => oid) });
    let name: string | null = null;
    for await (const bytes of createReadStream(path, { highWaterMark: MIB })) {
      ({ name } = await node.call(forGitback.upload, { id, name, bytes }) as { name: string });
    }
    await node.call(forGitback.takeObjects, { id, name: name! });
  });
  const [head] = (await git.run(["symbolic-ref", "-q", "HEAD"], { tolerate: [1] })).lines;
  return await moveRefs(remote, changes, changes.find(({ name }) => name === head)?.name ?? null);
}

/** Signs and submits changes whose objects the node has. */
export async function moveRefs(
  { session, project }: Remote,
  changes: RefChange[],
  head: string | null,
): Promise<Spread> {
  const chain = chainIn(project);
  const appointed = deputyOf(holderOf(chain));
  using helper = appointed ? undefined : await Helper.require();
  const author: Author = appointed
    ? { chain, signing: signingWith(appointed.signer), deputy: appointed.deputy }
    : { chain, signing: helper! };
  // Deleting a diverged side moves a second ref.
  const batch = MOST_UPDATES / 2;
  for (let start = 0;; start += batch) {
    const { updates, parents } = await session.node.call(forGitback.plan, {
      id: project.project_id,
      changes: changes.slice(start, start + batch),
    });
    const spread = await session.submit(
      await signEnvelope(author, { kind: "push", updates, head }, { parents, now: Date.now() }),
    );
    if (start + batch >= changes.length) return spread;
  }
}

async function withBundle(work: (path: string) => Promise<void>): Promise<void> {
  const path = resolve(await Deno.makeTempFile({ prefix: "gitback-", suffix: ".bundle" }));
  try {
    await work(path);
  } finally {
    await Deno.remove(path);
  }
}
