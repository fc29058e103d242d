import type { TreeFiles } from "../../../policy/tree/files.ts";
import type { Reader } from "../../platform/database/connection.ts";
import { storedFiles } from "./blob_store.ts";
import type { Configuration, Following } from "./configuration.ts";
import type { Rollouts } from "./rollout/rollouts.ts";
import type { Version } from "./version_store.ts";

/** Brings this server up to date with the others. It may refuse the publish, by throwing. */
type CatchUp = (publish: { force: boolean }) => Promise<void>;

/** What a spanner needs, to share this server's versions with other bolts, and to serve theirs. */
export class Sharing {
  #beforePublish: CatchUp = () => Promise.resolve();

  constructor(
    private readonly db: Reader,
    private readonly configuration: Configuration,
    private readonly rollouts: Rollouts,
  ) {}

  latest(): Version & { files(): TreeFiles; allowUnmatched: boolean } | undefined {
    const { version, allowedUnmatched: allowUnmatched } = this.configuration;
    return version &&
      { ...version, allowUnmatched, files: () => storedFiles(this.db, version.manifest) };
  }

  /** Whether there is a version, and every envoy here is being given it. */
  isSettled(): boolean {
    return this.configuration.version !== undefined && this.rollouts.current?.state !== "staging";
  }

  follow(files: TreeFiles, how: Following): Promise<number> {
    return this.configuration.follow(files, how);
  }

  /** `catchUp` is awaited before each publish is judged. */
  beforePublish(catchUp: CatchUp): void {
    this.#beforePublish = catchUp;
  }

  catchUp(publish: { force: boolean }): Promise<void> {
    return this.#beforePublish(publish);
  }
}
