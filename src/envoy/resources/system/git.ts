import { MINUTE } from "../../../lib/duration.ts";
import { findOsAccount, type OsAccount } from "../../../lib/os_accounts.ts";
import type { Host } from "../provider.ts";
import { shownUrl } from "./fetch.ts";
import { type CallOptions, Programs } from "./programs.ts";

interface Checkout {
  path: string;
  repo: string;
  ref: string;
  user?: string;
  refresh: number;
}

const ENV = {
  // Any other transport, such as `ext::`, is a way to name a program.
  GIT_ALLOW_PROTOCOL: "https:http:ssh:git:file",
  GIT_TERMINAL_PROMPT: "0",
  // Without this, looking at the status rewrites the index.
  GIT_OPTIONAL_LOCKS: "0",
};
const GIT = ["git", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"];
const COMMIT = /^([\da-f]{40}|[\da-f]{64})$/i;
/** A fleet that asked at every run would weigh on its git server. */
const answers = new Map<string, { commit: string; at: number }>();

/** Git, run on one checkout as its owner. */
export class Git {
  private constructor(
    private readonly checkout: Checkout,
    private readonly programs: Programs,
    private readonly account: OsAccount | undefined,
  ) {}

  static async open(checkout: Checkout, host: Host): Promise<Git> {
    const { user } = checkout;
    const account = user === undefined ? undefined : await findOsAccount("passwd", user);
    if (user !== undefined && !account) throw new Error(`there is no user "${user}" on this host`);
    return new Git(checkout, Programs.of(host), account);
  }

  get owners(): { owner?: string; group?: string } {
    return { owner: this.account?.fields[2], group: this.account?.fields[3] };
  }

  /** The commit that `ref` stands for. A tag comes before a branch, as it does for git. */
  async wantedCommit(): Promise<string> {
    const { repo, ref, refresh } = this.checkout;
    if (COMMIT.test(ref)) return ref.toLowerCase();
    const known = answers.get(`${repo} ${ref}`);
    if (known && performance.now() - known.at < refresh) return known.commit;
    const asked = [...GIT, "ls-remote", "--", repo, ref, `${ref}^{}`];
    const rows = await this.programs.rows(asked, { env: ENV, as: this.account });
    const commit = [ref, `refs/tags/${ref}`, `refs/heads/${ref}`]
      .flatMap((name) => [`${name}^{}`, name])
      .map((name) => rows.find((row) => row[1] === name)?.[0]).find(Boolean);
    if (!commit) throw new Error(`${shownUrl(repo)} has no branch or tag "${ref}"`);
    return this.#remember(commit);
  }

  async standing(
    submodules: boolean,
  ): Promise<{ commit: string; origin: string; edited: boolean; submodulesAstray: boolean }> {
    const modules = submodules ? await this.#run(["submodule", "status", "--recursive"]) : "";
    return {
      commit: await this.#run(["rev-parse", "-q", "--verify", "HEAD"], { accept: [0, 1] }),
      origin: await this.#run(["config", "remote.origin.url"], { accept: [0, 1] }),
      edited: await this.#run(["status", "--porcelain", "-uno", "--ignore-submodules"]) !== "",
      submodulesAstray: /^[-+U]/m.test(modules),
    };
  }

  /** Each step can be repeated, so a checkout that was cut short is finished by the next run. */
  async checkOut({ depth, submodules }: { depth?: number; submodules: boolean }): Promise<string> {
    const { repo, ref } = this.checkout;
    const slow = { timeoutMs: 30 * MINUTE };
    await this.#run(["init", "-q"]);
    await this.#run(["config", "remote.origin.url", repo]);
    await this.#run(["fetch", "-q", ...depth ? [`--depth=${depth}`] : [], "origin", ref], slow);
    const commit = this.#remember(await this.#run(["rev-parse", "FETCH_HEAD^{commit}"]));
    const { edited } = await this.standing(false);
    const author = ["-c", "user.name=Muster", "-c", "user.email=muster@localhost"];
    const said = edited
      ? await this.#run([...author, "stash", "push", "-m", "undone by Muster"])
      : "";
    await this.#run(["checkout", "-q", "--detach", commit], slow);
    if (submodules) {
      await this.#run(["submodule", "sync", "--recursive"]);
      await this.#run(["submodule", "update", "--init", "--recursive"], slow);
    }
    return said;
  }

  #remember(commit: string): string {
    answers.set(`${this.checkout.repo} ${this.checkout.ref}`, { commit, at: performance.now() });
    return commit;
  }

  async #run(args: string[], options: CallOptions = {}): Promise<string> {
    const command = [...GIT, "-C", this.checkout.path, ...args];
    const result = await this.programs.run(command, { ...options, env: ENV, as: this.account });
    return result.stdout.trim();
  }
}
