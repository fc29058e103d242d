import type { StreamEditRules } from "../../contract/stream_edit.ts";
import { valueAt } from "../../lib/values.ts";
import type { AttributesOf, ResourceType } from "../../policy/resources/resource_type.ts";
import type { TreeFile } from "../../policy/tree/files.ts";
import type { RebootDesk } from "../reboots/request.ts";
import type { Swarm } from "../swarm/mod.ts";
import type { Folders } from "./fs/folders.ts";

/** How a host differs from a resource, and the means to end the difference. */
export interface Change {
  action: "created" | "updated" | "removed";
  /** What differs, in a few words that hold no content: `content, mode 0600 → 0644`. */
  summary: string;
  diff?: string;
  /** May give output to report. A dry run never calls it. */
  apply(): void | string | Promise<void | string>;
}

/** What a check can draw on. */
export interface Host {
  /** Every path must be reached through this, which keeps root off users' links. */
  folders: Folders;
  /** A resource that notifies this one has changed. */
  notified: boolean;
  /** The rendered text of a template in the policy. */
  template(name: string): Promise<string>;
  /** A file in the policy. */
  source(name: string): TreeFile;
  around: Surroundings;
  /** Disposed when the run ends. */
  cleanup: AsyncDisposableStack;
  facilities: Facilities;
  signal: AbortSignal;
  /** The resource's `timeout`, which replaces the usual limits on its programs. */
  timeoutMs?: number;
}

/** The plan around a resource. */
export interface Surroundings {
  /** The resource's own `crate/name`. */
  readonly id: string;
  /** Judges a condition as `when` would. */
  holds(condition: string): Promise<boolean>;
  managedByOthers(): Promise<Managed>;
  /** Whether an earlier resource of this run has changed the host, or in a dry run would have. */
  followsChange?(): boolean;
  /** The resources that this run has yet to take, in order. */
  upcoming(): Iterable<Upcoming>;
}

/** The paths that the other resources of a policy manage. */
export interface Managed {
  /** The types of the resources that manage each. */
  paths: Map<string, string[]>;
  /** Resources that could not be rendered, and as much of their paths as is written out. */
  unknown: { id: string; prefix: string }[];
}

export interface Upcoming {
  type: string;
  attributes: unknown;
  paths: string[];
  /** All that it must follow has succeeded, or has been joined or passed. */
  ready: boolean;
  /** Its change is to be made now, so what it notifies is owed. Gives the way to take that back. */
  join(): () => void;
  /** It is known to need no change. */
  pass(): void;
}

/** What some types need from the envoy, or from its server. */
export interface Facilities {
  streamEdit?: StreamEditRules;
  reboots?: RebootDesk;
  swarm?: Pick<Swarm, "line">;
}

/** The part of a resource type that acts on a host. */
export interface Provider<Attributes = unknown> {
  type: ResourceType;
  /** Reads the host and changes nothing. `undefined` means that it is as declared. */
  check(attributes: Attributes, host: Host): Change | undefined | Promise<Change | undefined>;
  /** The paths at which a change should prompt a check at once. */
  watches?(attributes: Attributes): string[];
}

export function provider<Type extends ResourceType>(
  type: Type,
  behaviour: Omit<Provider<AttributesOf<Type>>, "type">,
): Provider {
  const check: Provider<AttributesOf<Type>>["check"] = async (attributes, host) => {
    try {
      return await behaviour.check(attributes, host);
    } catch (error) {
      if (!(error instanceof NotThereYet) || !host.around.followsChange?.()) throw error;
      const path = valueAt(attributes, ["path"]);
      const isNew = typeof path === "string" && !host.folders.find(path)?.stats;
      const summary = `unless an earlier change mends it, it fails: ${error.message}`;
      const isGone = valueAt(attributes, ["state"]) === "absent";
      const action = isGone ? "removed" : isNew ? "created" : "updated";
      return { action, summary, apply: () => Promise.reject(error) };
    }
  };
  return { type, ...behaviour, check };
}

/**
 * Runs a guard of a change at its check already, so that a dry run fails as the run would. After
 * an earlier change, which may bring what the guard wants, it is left to the change itself.
 */
export async function foresee({ around }: Host, guard: (() => unknown) | undefined): Promise<void> {
  if (around.followsChange?.() === false) await guard?.();
}

/** A failure that has a program's output to show. */
export class FailureWithOutput extends Error {
  constructor(message: string, readonly output: string) {
    super(message);
  }
}

/** Something is missing that an earlier resource may bring, so after a change a dry run goes on. */
export class NotThereYet extends Error {}
