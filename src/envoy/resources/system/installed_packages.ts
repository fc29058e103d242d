import type { Programs } from "./programs.ts";

/** The version of each installed package, by name. */
export type Installed = Map<string, string>;
export type ManagerName = "apt" | "dnf" | "zypper" | "apk" | "pacman" | "brew";

/** The program that gives each manager away. A system's own comes before Homebrew. */
const SIGNS: [ManagerName, string][] = [
  ["apt", "apt-get"],
  ["dnf", "dnf"],
  ["zypper", "zypper"],
  ["apk", "apk"],
  ["pacman", "pacman"],
  ["brew", "brew"],
];

/** This host's package manager, if it has one that we know. */
export function findManager(programs: Programs): ManagerName | undefined {
  return SIGNS.find(([, program]) => programs.has(program))?.[0];
}

export function requireManager(programs: Programs): ManagerName {
  const name = findManager(programs);
  if (name) return name;
  throw new Error("this host has none of apt, dnf, zypper, apk, pacman and brew");
}

/** Asks a manager's database, in one query and without the network. */
export async function installedPackages(
  manager: ManagerName,
  programs: Programs,
): Promise<Installed> {
  const rows = await QUERIES[manager](programs);
  return new Map(rows.map((row) => [row[0]!, row.at(-1)!]));
}

/** `nginx-1.26.2-r0` as a name and a version. */
export function splitApkName(text: string): string[] {
  return /^(.+)-([^-]+-r\d+)$/.exec(text)?.slice(1) ?? [text, ""];
}

const DPKG_FORMAT = "${db:Status-Status} ${Package} ${Version}\\n";
const rpm = (programs: Programs): Promise<string[][]> =>
  programs.rows(["rpm", "-qa", "--qf", "%{NAME} %{VERSION}-%{RELEASE}\\n"]);

const QUERIES: Record<ManagerName, (programs: Programs) => Promise<string[][]>> = {
  apt: async (programs) =>
    (await programs.rows(["dpkg-query", "-W", "-f", DPKG_FORMAT]))
      .filter(([status]) => /^(installed|triggers-)/.test(status!)).map((row) => row.slice(1)),
  dnf: rpm,
  zypper: rpm,
  apk: async (programs) => (await programs.lines(["apk", "info", "-v"])).map(splitApkName),
  pacman: (programs) => programs.rows(["pacman", "-Q"]),
  brew: (programs) => programs.rows(["brew", "list", "--versions"]),
};
