import { isDeepStrictEqual } from "node:util";
import type { z } from "zod/v4";
import {
  type FileList,
  fileList,
  type filesWanted,
  FOLDER_KINDS,
  type FolderKind,
  type FolderStatus,
  type Kin,
  MOST_KIN,
  type ReportedFolder,
} from "../../../contract/swarm_sync.ts";
import { SECOND } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import { Bell, settlesWithin } from "../../../lib/timers.ts";
import type { Asker } from "../../../swarm/rpc.ts";
import type { Throttle } from "../../../swarm/throttle.ts";
import { askKeeper, type Errand, forKeepers, type Reply } from "../folder_verbs.ts";
import type { Caller } from "../verbs.ts";
import { type Parts, requireGrant, requireOpen } from "./parts.ts";
import type { Puddles } from "./puddle.ts";

const ANSWER_MS = 90 * SECOND;
const MOST_AWAITED = 1024;

/** A user's keeper, for as long as it is connected. */
interface Keeper {
  asker: Asker<Caller>;
  folders: FolderStatus[];
  errands: Errand[];
  awaited: Map<number, PromiseWithResolvers<Reply>>;
  bell: Bell;
}

/** Connects the keepers of one puddle to each other, and to nobody else's. */
export class Folders {
  readonly #keepers = new Map<string, Keeper>();
  #lastId = 0;

  constructor(
    private readonly parts: Parts,
    private readonly puddles: Puddles,
    throttle: Throttle,
  ) {
    const { local, remote, peers, orders, envoyId, changed } = parts;
    local.on(forKeepers.attend, ({ folders }, asker) => {
      for (const { kind } of folders) requireGrant(parts, asker, kind);
      const keeper = this.#keepers.get(asker.user ?? "");
      if (keeper && !isDeepStrictEqual(keeper.folders, keeper.folders = folders)) changed();
      return { kin: this.#kinOf(asker.user ?? ""), trash: orders().trash };
    });
    local.on(forKeepers.next, async (_, asker) => {
      const { errands, bell } = this.#admit(asker);
      while (errands.length === 0) {
        await bell.wait(Infinity, asker.closed);
        asker.closed.throwIfAborted();
      }
      return errands.shift()!;
    });
    local.on(forKeepers.reply, ({ id, refusal, ...reply }, { user }) => {
      const awaited = this.#keepers.get(user ?? "")?.awaited.get(id);
      if (refusal) awaited?.reject(new MusterError(refusal.status, refusal.message));
      else awaited?.resolve(reply);
      return {};
    });
    local.on(forKeepers.ask, ({ envoy_id, user: to, ...request }, asker) => {
      requireGrant(parts, asker, request.kind);
      const { hostname } = this.#requireKin(asker.user!, { envoy_id, user: to }, request.kind);
      if (envoy_id === envoyId) return this.#ask(to, request);
      const [peer] = peers.among([envoy_id]);
      if (!peer) throw new MusterError("unavailable", `${hostname} is not in the swarm`);
      return peers.line(peer).call(askKeeper, { from: asker.user!, to, ...request }, {
        timeoutMs: ANSWER_MS,
        signal: asker.closed,
      });
    });
    remote.on(askKeeper, async ({ from, to, ...request }, { key }) => {
      this.#requireKin(to, { envoy_id: peers.withKey(key).envoy_id, user: from }, request.kind);
      const reply = await this.#ask(to, request);
      await throttle.take(reply.bytes?.length ?? 0);
      return reply;
    });
  }

  reported(): ReportedFolder[] {
    return [...this.#keepers].flatMap(([user, { folders }]) =>
      folders.map((own) => ({ ...own, user }))
    );
  }

  async files({ kind, user, ...asked }: z.output<typeof filesWanted>): Promise<FileList> {
    return fileList.parse((await this.#ask(user, { kind, verb: "files", asked })).answer);
  }

  /** A host that still has a retired key has none, and is nobody's. */
  #kinOf(user: string): Kin[] {
    const { orders, envoyId } = this.parts;
    const key = this.puddles.cardOf(user)?.key;
    return orders().kin
      .filter((own) => own.key === key && !(own.envoy_id === envoyId && own.user === user))
      .slice(0, MOST_KIN);
  }

  #requireKin(user: string, other: Pick<Kin, "envoy_id" | "user">, kind: FolderKind): Kin {
    const found = this.#kinOf(user).find((own) =>
      own.envoy_id === other.envoy_id && own.user === other.user && own.kinds.includes(kind)
    );
    if (found) return found;
    const message = `${this.parts.hostname} has not heard that the two have the same puddle`;
    throw new MusterError("unavailable", message);
  }

  #admit(asker: Asker<Caller>): Keeper {
    const kind = FOLDER_KINDS.find((own) => asker.grants.includes(own));
    if (!kind) requireGrant(this.parts, asker, "longdrawer");
    const user = asker.user!;
    const known = this.#keepers.get(user);
    if (known?.asker === asker) return known;
    const keeper: Keeper = {
      asker,
      folders: [],
      errands: [],
      awaited: new Map(),
      bell: new Bell(),
    };
    this.#keepers.set(user, keeper);
    asker.closed.addEventListener("abort", () => {
      if (this.#keepers.get(user) === keeper) this.#keepers.delete(user);
      for (const { reject } of keeper.awaited.values()) reject(this.#away(user));
      this.parts.changed();
    });
    return keeper;
  }

  async #ask(user: string, request: Omit<Errand, "id">): Promise<Reply> {
    requireOpen(this.parts, request.kind);
    const keeper = this.#keepers.get(user);
    if (!keeper?.asker.grants.includes(request.kind) || keeper.awaited.size >= MOST_AWAITED) {
      throw this.#away(user);
    }
    const [errand, awaited] = [{ ...request, id: ++this.#lastId }, Promise.withResolvers<Reply>()];
    keeper.awaited.set(errand.id, awaited);
    keeper.errands.push(errand);
    keeper.bell.ring();
    const answered = await settlesWithin(awaited.promise, ANSWER_MS);
    keeper.awaited.delete(errand.id);
    if (answered) return await awaited.promise;
    if (keeper.errands.includes(errand)) keeper.errands.splice(keeper.errands.indexOf(errand), 1);
    throw this.#away(user);
  }

  #away(user: string): MusterError {
    return new MusterError(
      "unavailable",
      `it is not being synced for ${user} on ${this.parts.hostname}`,
    );
  }
}
