/** What git runs for a `gitback://` URL. The protocol is that of gitremote-helpers(7). */
import process from "node:process";
import { createInterface } from "node:readline";
import { refName } from "../../../../contract/swarm_gitback.ts";
import { describeError, MusterError } from "../../../../lib/errors.ts";
import { warn } from "../../../../lib/terminal.ts";
import { oneLine } from "../../../../lib/text.ts";
import { Git } from "../../../../swarm/gitback/git.ts";
import type { RefChange } from "../../../../swarm/gitback/refs.ts";
import type { StateFolder } from "../../../state/folder.ts";
import { chainIn, Session, tellOfCopies, urlOf, warnOfDivergence } from "./session.ts";
import { fetchObjects, objectionTo, pushChanges, type Remote } from "./transfer.ts";

export async function serveGit(state: StateFolder, url: string): Promise<void> {
  using session = await Session.begin(state);
  const conversation = new Conversation({
    session,
    project: await session.open(url, { join: true }),
  });
  let batch: string[] = [];
  for await (const line of createInterface({ input: process.stdin })) {
    if (/^(fetch|push) /.test(line)) batch.push(line);
    else if (line) say(conversation.answer(line));
    else if (batch.length === 0) return;
    else {
      say([...await conversation.carryOut(batch), ""]);
      batch = [];
    }
  }
}

class Conversation {
  readonly #git = new Git();
  /** The refs whose leases git has checked, under `--force-with-lease`. */
  readonly #leased = new Set<string>();
  readonly #options = { "dry-run": "false", atomic: "false", verbosity: "1" };

  constructor(private readonly remote: Remote) {}

  answer(command: string): string[] {
    const [verb, name = "", value = ""] = command.split(" ");
    if (verb === "capabilities") return ["fetch", "push", "option", ""];
    if (verb === "list") return [...this.#list(name === "for-push"), ""];
    if (verb !== "option") throw new MusterError("invalid", `git asked for "${verb}"`);
    if (/^(depth|deepen-\w+)$/.test(name) && value !== "false") {
      throw new MusterError("invalid", "gitback makes no shallow clones");
    }
    if (name === "cas") this.#leased.add(value.split(":")[0]!);
    else if (name in this.#options) Object.assign(this.#options, { [name]: value });
    else return ["unsupported"];
    return ["ok"];
  }

  async carryOut(batch: string[]): Promise<string[]> {
    const subjects = batch.map((line) => line.split(" ")[1]!);
    if (batch[0]!.startsWith("push")) return await this.#push(subjects);
    await fetchObjects(this.remote, this.#git, [...new Set(subjects)]);
    return [];
  }

  #list(forPush: boolean): string[] {
    const { project } = this.remote;
    const { refs, head, successor, handle } = project;
    if (forPush) chainIn(project);
    else {
      warnOfDivergence(refs);
      const url = successor && urlOf({ project_id: successor, handle });
      if (url) warn(`the project is closed, and goes on as ${url}`);
    }
    const lines = refs.map(({ oid, name }) => `${oid} ${name}`);
    return head && !forPush ? [`@${head} HEAD`, ...lines] : lines;
  }

  async #push(refspecs: string[]): Promise<string[]> {
    const changes = await this.#changesOf(refspecs);
    const verdicts = new Map<RefChange, string>();
    for (const change of changes) {
      const objection = refName.safeParse(change.name).error?.issues[0]?.message ??
        await objectionTo(this.#git, change);
      if (objection) verdicts.set(change, objection);
    }
    const wanted = changes.filter((own) => !verdicts.has(own) && own.oid !== own.old);
    const refuseAll = (why: string): void => wanted.forEach((own) => verdicts.set(own, why));
    if (this.#options.atomic === "true" && verdicts.size > 0) refuseAll("atomic push failed");
    else if (this.#options["dry-run"] !== "true" && wanted.length > 0) {
      await pushChanges(this.remote, this.#git, wanted).then((spread) => {
        if (this.#options.verbosity !== "0" || spread.copies.length === 0) tellOfCopies(spread);
        warnOfDivergence(spread.diverged);
      }, (error) => refuseAll(oneLine(describeError(error), 500)));
    }
    return changes.map((own) => {
      // Git knows these by slightly other words than it prints.
      const why = verdicts.get(own)?.replace("non-fast-forward", "non-fast forward");
      return why ? `error ${own.name} ${why}` : `ok ${own.name}`;
    });
  }

  async #changesOf(refspecs: string[]): Promise<RefChange[]> {
    const held = new Map(this.remote.project.refs.map(({ name, oid }) => [name, oid]));
    const parts = refspecs.map((refspec) => /^(\+?)(.*):([^:]*)$/.exec(refspec)!);
    const oids = await this.#git.resolve(parts.flatMap(([, , source]) => source || []));
    return parts.map(([, plus, source, name = ""]) => {
      const oid = source ? oids.shift() : null;
      if (oid === undefined) throw new MusterError("notFound", `there is no ${source} to push`);
      return { name, oid, old: held.get(name) ?? null, force: !!plus || this.#leased.has(name) };
    });
  }
}

/** Unlike `print`, it leaves a ref's name as it is. */
function say(lines: string[]): void {
  process.stdout.write(`${lines.join("\n")}\n`);
}
