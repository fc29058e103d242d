import { resolve } from "node:path";
import { api } from "../../../../contract/api.ts";
import {
  type Folders,
  STACKS_HANDLE,
  type StacksStatus,
} from "../../../../contract/spanner_stacks.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { clip } from "../../../../lib/text.ts";
import { handle, type Handler } from "../../../platform/http/handler.ts";
import type { Settings } from "../../../platform/settings/schema.ts";
import type { Bolt } from "../roster/roster.ts";
import { exchangeRoutes, fileResponse } from "./exchange.ts";
import { shared } from "./project.ts";
import type { Stacks, StacksDeps } from "./stacks.ts";

interface Deps extends StacksDeps {
  stacks: Stacks;
  settings: Pick<Settings, "spanner" | "secrets">;
  standby: boolean;
}

export function stacksRoutes(deps: Deps): Handler[] {
  const { stacks, sharing, membership, standby } = deps;
  const opened = async (): ReturnType<Stacks["open"]> => {
    if (standby) throw new MusterError("unavailable", "that server is a standby");
    return await stacks.open();
  };
  return [
    handle(api.configVersion, () => ({
      version: sharing.latest()?.version ?? 0,
      stacks: membership.live ? statusOf(deps) : null,
    })),
    handle(api.stacksStatus, () => statusOf(deps)),
    ...([[api.initStacks, "init"], [api.joinStacks, "join"]] as const).map(([route, how]) =>
      handle(route, async ({ body, caller }) => {
        requireOwn(deps, body);
        await stacks.begin(how, caller);
        return statusOf(deps);
      })
    ),
    handle(api.resolveStacks, async ({ caller }) => {
      await stacks.resolve(caller);
      return statusOf(deps);
    }),
    handle(api.downloadCommit, async ({ params: { commit } }) => {
      const { commits } = await opened();
      if (!/^[0-9a-f]{7,40}$/.test(commit) || !await commits.treeOf(commit)) {
        throw new MusterError(
          "notFound",
          `the shared stacks have no commit "${clip(commit, 100)}"`,
        );
      }
      await using archive = commits.scratch();
      await commits.archive(commit, archive.path);
      return await fileResponse(archive.path, api.downloadCommit.response);
    }),
    ...exchangeRoutes(
      deps,
      async () => ({ project: await opened(), founder: stacks.tracking!.founder }),
    ),
  ];
}

export function statusOf({ stacks, membership, gossip }: Omit<Deps, "settings">): StacksStatus {
  const { id, project } = stacks;
  const stateOf = (bolt: Bolt): Omit<StacksStatus["bolts"][number], "bolt_id"> => {
    const contact = bolt === membership.live ? undefined : gossip.contactOf(bolt);
    const said = contact ? contact.counters?.value.stacks : stacks.standing();
    const current = said?.commit && said.commit === project?.head?.commit;
    if (contact?.problem && !current) return { state: "stale", problem: contact.problem };
    if (!said || said.project !== id.slice(0, 16)) return { state: "untracked", problem: "" };
    // What it said of another history does not hold for this one.
    const stuck = said.problem && (!current || !contact) &&
      (said.history === stacks.standing()?.history || !said.commit);
    if (stuck) return { state: "stuck", problem: said.problem };
    return { state: current ? "current" : "behind", problem: "" };
  };
  return {
    tracked: id !== "",
    project_id: id,
    url: id && `gitback://${id}/${STACKS_HANDLE}`,
    scope: project?.replica.ledger.charter?.scope ?? "",
    head: project?.head ? shared(project.head) : null,
    bolts: id && membership.live
      ? membership.roster.live.map((bolt) => ({ bolt_id: bolt.bolt_id, ...stateOf(bolt) }))
      : [],
    conflicts: project?.conflicts ?? [],
  };
}

/** For doctor, and the spanner's status. */
export function problemsOf({ bolts, conflicts }: StacksStatus): string[] {
  return [
    ...conflicts.map(({ commit, kind, actor, bolt_id }) =>
      `the ${kind} ${
        commit.slice(0, 12)
      } by ${actor} at ${bolt_id} crossed another, and is not served`
    ),
    ...bolts.flatMap(({ bolt_id, state, problem }) => {
      if (state === "untracked") return `${bolt_id} does not track the shared stacks`;
      if (state !== "stuck") return [];
      return `${bolt_id} is out of step with the shared stacks: ${problem.replace(/\.$/, "")}`;
    }),
  ];
}

/** The server signs the stacks, so folders other than its own cannot be honoured. */
function requireOwn({ root, puddle, settings: { secrets, spanner } }: Deps, given: Folders): void {
  const own: Required<Folders> = {
    key_file: resolve(root, secrets.key_file),
    secrets_dir: resolve(root, secrets.secrets_dir),
    ops_puddle_dir: resolve(root, spanner.ops_puddle_dir),
    member_pubkey: puddle.status().member_pubkey.replace("ed25519:", ""),
  };
  for (const name of Object.keys(own) as (keyof Folders)[]) {
    if ((given[name] ?? own[name]) === own[name]) continue;
    throw new MusterError(
      "invalid",
      `the server's ${name} is ${own[name]}, and not ${given[name]}`,
      {
        hint: "It is the server that signs the stacks. Leave that flag out, or change server.yaml.",
      },
    );
  }
}
