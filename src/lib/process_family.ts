import { readdirSync, readFileSync, readlinkSync } from "node:fs";

/**
 * The process groups of all that a session's leader has started, its own first. Programs such as
 * `timeout`, `setsid` and `sudo` make groups of their own. Without Linux's `/proc` only the first
 * is found, and nowhere is a daemon that has left both the session and its parent.
 */
export function groupsUnder(leader: number): number[] {
  const all = listProcesses();
  const children = Map.groupBy(all, ({ parent }) => parent);
  const family = new Set(all.filter(({ session }) => session === leader));
  for (const { pid } of family) for (const child of children.get(pid) ?? []) family.add(child);
  return [...new Set([leader, ...family.values().map(({ group }) => group)])].filter((id) =>
    id > 1
  );
}

function listProcesses(): Record<"pid" | "parent" | "group" | "session", number>[] {
  // The ids in another namespace's `/proc` would name other processes here.
  if (quietly(() => readlinkSync("/proc/self")) !== String(Deno.pid)) return [];
  return readdirSync("/proc").filter((name) => /^\d+$/.test(name)).flatMap((name) => {
    const stat = quietly(() => readFileSync(`/proc/${name}/stat`, "utf8"));
    if (!stat) return [];
    const [, parent, group, session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ").map(Number);
    return [{ pid: Number(name), parent: parent!, group: group!, session: session! }];
  });
}

/** A process may end while it is being looked at. */
function quietly<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
