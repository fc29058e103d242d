import { readdirSync } from "node:fs";
import { join } from "node:path";
import {
  type Chain,
  CHAIN_CAP,
  CHAIN_WARNING,
  type Deed,
  type Envelope,
  envelope,
  projectHandle,
  type Scope,
  type ShownRef,
} from "../../../../contract/swarm_gitback.ts";
import {
  describeError,
  hasStatus,
  MusterError,
  STATUS,
  unlessMissing,
} from "../../../../lib/errors.ts";
import { JsonFile } from "../../../../lib/json_file.ts";
import { remark, warn } from "../../../../lib/terminal.ts";
import { clip, listSome } from "../../../../lib/text.ts";
import { envelopeId, signEnvelope } from "../../../../swarm/gitback/envelopes.ts";
import { foundingChain, projectId, projectOf } from "../../../../swarm/gitback/tokens.ts";
import type { Line } from "../../../../swarm/rpc.ts";
import type { StateFolder } from "../../../state/folder.ts";
import { forGitback, type OpenProject, type ProjectSummary } from "../../gitback_verbs.ts";
import { homeFolder, makeHomeFolder, reachFor } from "../access.ts";
import type { Helper } from "../helper.ts";
import { checkedName, claimTo } from "../names.ts";

export interface Spread {
  copies: string[];
  problems: string[];
  diverged: ShownRef[];
}

const ID = /^[0-9a-f]{64}$/i;

/** One command's dealings with the node. */
export class Session implements Disposable {
  private constructor(readonly node: Line) {}

  /** Throws unless this user may use gitback here. It first hands in what is pending. */
  static async begin(state: StateFolder): Promise<Session> {
    const session = new Session(await reachFor(state, "gitback"));
    for (const file of pendingFiles()) {
      await session.#deliver(file).catch((error) =>
        warn(`an earlier leave or revoke has not taken effect: ${describeError(error)}`)
      );
    }
    return session;
  }

  async joined(): Promise<ProjectSummary[]> {
    return (await this.node.call(forGitback.list, {})).projects;
  }

  /** Reads an id, a URL, or the start of the handle of a project that has been joined here. */
  async open(
    reference: string,
    { invitation = null, join = false }: { invitation?: Chain | null; join?: boolean } = {},
  ): Promise<OpenProject> {
    const { ids, handle } = await this.#candidates(reference);
    for (const id of ids) {
      const project = await this.node.call(forGitback.open, { id, invitation, join })
        .catch((error) => {
          if (id === ids.at(-1) || !hasStatus(error, STATUS.notFound)) throw error;
        });
      if (project && (handle ?? project.handle) === project.handle) return project;
    }
    throw new MusterError("notFound", `the project with that id is not called ${handle}`);
  }

  /** Like {@link open}, for one who may no longer be able to. */
  async idOf(reference: string): Promise<string> {
    const { ids } = await this.#candidates(reference);
    return ids.length === 1 ? ids[0]! : (await this.open(reference)).project_id;
  }

  /** Throws a 409 if this key has founded one under the handle, here or on a host that answers. */
  async found(
    helper: Helper,
    handle: string,
    deed: { scope: Scope; supersedes: string | null },
  ): Promise<OpenProject> {
    const id = projectId(helper.key, checkedName(projectHandle, handle));
    const existing = await this.open(id).catch((error) => {
      if (!hasStatus(error, STATUS.notFound)) throw error;
    });
    if (existing) throw new MusterError("conflict", `there is already ${urlOf(existing)}`);
    const author = { signing: helper, chain: await foundingChain(helper, handle) };
    await this.submit(
      await signEnvelope(author, { kind: "found", ...deed }, { parents: [], now: Date.now() }),
    );
    return await this.open(id);
  }

  sign(helper: Helper, project: OpenProject, deed: Deed): Promise<Envelope> {
    const author = { signing: helper, chain: chainIn(project) };
    return signEnvelope(author, deed, { parents: project.frontier, now: Date.now() });
  }

  submit(envelope: Envelope): Promise<Spread> {
    return this.node.call(forGitback.submit, { envelope });
  }

  /** Like {@link submit}, by way of the user's disk, from where the envoy sweeps up what is left. */
  submitSurely(signed: Envelope): Promise<Spread> {
    makeHomeFolder("gitback");
    Deno.mkdirSync(pendingFolder(), { recursive: true });
    const file = new JsonFile(join(pendingFolder(), `${envelopeId(signed)}.json`), envelope);
    file.write(signed);
    return this.#deliver(file, { keepJoined: true });
  }

  [Symbol.dispose](): void {
    this.node[Symbol.dispose]();
  }

  async #deliver(file: JsonFile<Envelope>, { keepJoined = false } = {}): Promise<Spread> {
    try {
      const pending = file.read()!;
      const spread = await this.submit(pending);
      if (pending.deed.kind === "leave" && !keepJoined) {
        await this.node.call(forGitback.forget, { id: projectOf(pending.chain), purge: false });
      }
      file.remove();
      return spread;
    } catch (error) {
      // What has been refused on its merits would be again.
      if (error instanceof MusterError && error.status < STATUS.internal) file.remove();
      throw error;
    }
  }

  async #candidates(reference: string): Promise<{ ids: string[]; handle?: string }> {
    if (ID.test(reference)) return { ids: [reference.toLowerCase()] };
    const [, owner, handle] = /^(?:gitback:\/\/)?([^/]+)\/([^/]+)\/?$/.exec(reference) ?? [];
    if (owner && handle) {
      checkedName(projectHandle, handle);
      if (ID.test(owner)) return { ids: [owner.toLowerCase()], handle };
      const { body, chain } = await claimTo(this.node, owner);
      const keys = [...chain.map(({ from }) => from), body.puddle_pubkey];
      return { ids: keys.reverse().map((key) => projectId(key, handle)), handle };
    }
    if (reference.includes("/")) {
      throw new MusterError("invalid", `"${clip(reference, 200)}" is not gitback://OWNER/HANDLE`);
    }
    return { ids: [await this.#byHandle(reference)] };
  }

  async #byHandle(start: string): Promise<string> {
    let matches = (await this.joined()).filter(({ handle }) => start && handle.startsWith(start));
    const narrowTo = (wanted: (own: ProjectSummary) => boolean): void => {
      if (matches.some(wanted)) matches = matches.filter(wanted);
    };
    narrowTo(({ handle }) => handle === start);
    narrowTo(({ project_id }) => !matches.some(({ supersedes }) => supersedes === project_id));
    if (matches.length === 1) return matches[0]!.project_id;
    if (matches.length > 1) {
      const message = `"${start}" could mean ${listSome(matches.map(urlOf), 3)}`;
      throw new MusterError("conflict", message, { hint: "Give the project's id." });
    }
    throw new MusterError("notFound", `you have joined no project "${clip(start, 80)}" here`, {
      hint: 'See "muster-envoy gitback project list", or give its id.',
    });
  }
}

export function urlOf(
  { project_id, handle }: Pick<ProjectSummary, "project_id" | "handle">,
): string {
  return `gitback://${project_id}/${handle}`;
}

/** The user's chain, which must be active. */
export function chainIn({ chain, standing, handle }: ProjectSummary): Chain {
  if (chain && standing === "active") return chain;
  const why = {
    none: `you are not a member of ${handle}`,
    left: `you have left ${handle}`,
    expired: `your token for ${handle} has expired`,
    revoked: `your token for ${handle} has been revoked`,
  }[standing === "active" ? "none" : standing];
  throw new MusterError("forbidden", why, {
    hint: 'An admin of it can run "muster-envoy gitback project invite".',
  });
}

export function pendingFiles(): JsonFile<Envelope>[] {
  return (unlessMissing(() => readdirSync(pendingFolder())) ?? [])
    .filter((name) => name.endsWith(".json"))
    .map((name) => new JsonFile(join(pendingFolder(), name), envelope));
}

export function warnOfDepth({ steps: { length } }: Chain, whose: string): void {
  if (length < CHAIN_WARNING) return;
  warn(`${whose} chain has ${length} steps, of the ${CHAIN_CAP} that it may have`);
}

export function warnOfDivergence(refs: readonly ShownRef[]): void {
  const short = (name: string): string => name.replace(/^refs\/(heads|tags)\//, "");
  for (const { name, divergedFrom } of refs) {
    if (!divergedFrom) continue;
    warn(
      `${short(divergedFrom)} has diverged: hosts that were apart both pushed to it. The other ` +
        `side is ${short(name)}, until you merge or delete that.`,
    );
  }
}

export function tellOfCopies({ copies, problems }: Spread): void {
  if (copies.length > 0) remark(`Copied to ${listSome(copies)}.`);
  else warn("no other host has this yet. It goes to them when they can be reached.");
  problems.forEach(warn);
}

function pendingFolder(): string {
  return join(homeFolder("gitback"), "pending");
}
