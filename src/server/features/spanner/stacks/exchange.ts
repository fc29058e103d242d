/** How the shared stacks pass between bolts: only to one that the ops-puddle has vouched for. */
import { join } from "node:path";
import { api } from "../../../../contract/api.ts";
import { saveStream } from "../../../../lib/byte_streams.ts";
import { MINUTE } from "../../../../lib/duration.ts";
import { MusterError } from "../../../../lib/errors.ts";
import type { Handler } from "../../../platform/http/handler.ts";
import type { OpsPuddle } from "../../ops_puddle/mod.ts";
import type { Channel } from "../channel.ts";
import type { Bolt } from "../roster/roster.ts";
import { isSignedBy } from "../signatures.ts";
import type { Project } from "./project.ts";

interface Deps {
  channel: Channel;
  puddle: OpsPuddle;
}

const BUNDLE_MS = 30 * MINUTE;

export function exchangeRoutes(
  { channel, puddle }: Deps,
  tracked: () => Promise<{ project: Project; founder: string }>,
): Handler[] {
  const forMember = async ({ pubkey, bolt_id }: Bolt, proof: string): Promise<Project> => {
    const { project, founder } = await tracked();
    if (isSignedBy(founder, "member", { pubkey, signature: proof })) return project;
    throw new MusterError(
      "forbidden",
      `${bolt_id} is not in the ops-puddle that owns these stacks`,
    );
  };
  return [
    channel.serve(api.stacksEnvelopes, async ({ body: { proof, landmarks } }, from) => {
      const { replica } = await forMember(from, proof);
      const { members } = puddle.status();
      return { envelopes: replica.lacking(landmarks), frontier: replica.ledger.frontier, members };
    }),
    channel.serve(api.stacksBundle, async ({ body: { proof, landmarks, frontier } }, from) => {
      const { replica, commits } = await forMember(from, proof);
      await using bundle = commits.scratch();
      const envelopes = replica.lacking(landmarks, frontier);
      await replica.bundleFor(bundle.path, { envelopes, landmarks });
      return await fileResponse(bundle.path, api.stacksBundle.response);
    }),
  ];
}

/** The file may be removed at once, since it has been opened. */
export async function fileResponse(
  path: string,
  { contentType }: { contentType: string },
): Promise<Response> {
  return new Response((await Deno.open(path)).readable, {
    headers: { "content-type": contentType },
  });
}

/** Downloads what a bolt has and the project lacks, and gives it to `take`. */
export async function fetchStacks(
  { channel, puddle }: Deps,
  bolt: Bolt,
  { project, proof, take }: { project: Project; proof: string; take: Project["accept"] },
): Promise<void> {
  const asking = { proof, landmarks: project.replica.ledger.landmarks() };
  const answer = await channel.ask(bolt, api.stacksEnvelopes, asking);
  const { envelopes, frontier, members } = api.stacksEnvelopes.response.parse(answer);
  if (puddle.status().initialized) puddle.learn(members);
  if (envelopes.length === 0) return;
  await using folder = project.commits.scratch();
  const path = join(folder.path, "bundle");
  const { body } = await channel.ask(bolt, api.stacksBundle, {
    ...asking,
    frontier,
    withinMs: BUNDLE_MS,
  });
  await saveStream(path, body!);
  await take(envelopes, path);
}
