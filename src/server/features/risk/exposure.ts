/** What a host's traits say about its risk. A part that is missing or malformed is unmeasured. */
import { z } from "zod/v4";
import {
  type ScanResults,
  scanResults,
  type URGENCIES,
} from "../../../contract/security_traits.ts";
import type { Traits } from "../../../contract/traits.ts";
import { traitAt } from "../../../policy/trait_paths.ts";
import type { Reader } from "../../platform/database/connection.ts";
import { readGroups, type TraitChanges } from "../traits/mod.ts";

export interface Cve {
  id: string;
  urgency: typeof URGENCIES[number];
  remote: boolean;
  fixable: boolean;
}

export interface Exposure {
  osFamily: string;
  lynis?: Pick<ScanResults["lynis"], "hardening_index">;
  debsecan?: { fixable: number; cves: Cve[] };
  clamav?: ScanResults["clamav"];
  rkhunter?: Pick<ScanResults["rkhunter"], "rootkits" | "names">;
  aide?: ScanResults["aide"];
  /** The scanners whose last scan failed. What they found before still counts. */
  failedScans: string[];
  updates?: number;
  rebootRequired?: boolean;
  ssh?: { rootLogin: boolean; passwords: boolean };
  firewall?: boolean;
  /** The users other than root that have uid 0. */
  superusers?: string[];
  certificates?: { path: string; expiresAt: number }[];
}

const GROUPS = [
  "os",
  "security",
  "updates",
  "reboot_required",
  "ssh",
  "firewall",
  "users",
  "certificates",
];
const MOST_SHARED = 100_000;

const sshTraits = z.union([
  z.object({ installed: z.literal(false) }).transform(() => ({
    rootLogin: false,
    passwords: false,
  })),
  z.object({ permit_root_login: z.string(), password_authentication: z.string() }).transform((
    own,
  ) => (
    { rootLogin: own.permit_root_login === "yes", passwords: own.password_authentication === "yes" }
  )),
]);
const anyMap = z.record(z.string(), z.unknown());

/** `share` gives one copy of each equal CVE, since most hosts have the same ones. */
export function exposureOf(traits: Traits, share: (cve: Cve) => Cve = (cve) => cve): Exposure {
  const read = <T>(path: string, schema: z.ZodType<T>): T | undefined =>
    schema.safeParse(traitAt(traits, path)).data;
  const entries = (group: string): [string, unknown][] | undefined => {
    const found = Object.entries(read(group, anyMap) ?? { error: "" });
    return found.length === 1 && found[0]![0] === "error" ? undefined : found;
  };
  const debsecan = read("security.debsecan", scanResults.debsecan);
  return {
    osFamily: read("os.family", z.string().min(1).max(64)) ?? "unknown",
    lynis: read("security.lynis", scanResults.lynis.pick({ hardening_index: true })),
    debsecan: debsecan && {
      fixable: debsecan.fixable,
      cves: Object.entries(debsecan.cves)
        .map(([id, { urgency, remote, fixable }]) => share({ id, urgency, remote, fixable })),
    },
    clamav: read("security.clamav", scanResults.clamav),
    rkhunter: read("security.rkhunter", scanResults.rkhunter.pick({ rootkits: true, names: true })),
    aide: read("security.aide", scanResults.aide),
    failedScans: Object.keys(scanResults).filter((name) =>
      traitAt(traits, `security.${name}.error`)
    ),
    updates: read("updates.count", z.int().min(0)),
    rebootRequired: read("reboot_required.required", z.boolean()),
    ssh: read("ssh", sshTraits),
    firewall: read("firewall.backend", z.string().transform((backend) => backend !== "none")),
    superusers: entries("users")?.filter(([name, user]) =>
      name !== "root" && traitAt(user, "uid") === 0
    )
      .map(([name]) => name),
    certificates: entries("certificates")
      ?.map(([path, own]) => ({ path, expiresAt: Date.parse(String(traitAt(own, "expires_at"))) }))
      .filter(({ expiresAt }) => !Number.isNaN(expiresAt)),
  };
}

/** Each host's exposure, read again only after its traits have changed. */
export class Exposures {
  readonly #byEnvoy = new Map<string, Exposure>();
  readonly #shared = new Map<string, Cve>();

  constructor(private readonly db: Reader, traits: TraitChanges) {
    traits.onChange((groups, envoyId) => {
      if (groups.some((group) => GROUPS.includes(group))) this.#byEnvoy.delete(envoyId);
    });
  }

  of(envoyId: string): Exposure {
    if (!this.#byEnvoy.has(envoyId)) {
      const traits = readGroups(this.db, [envoyId], GROUPS).get(envoyId) ?? {};
      this.#byEnvoy.set(envoyId, exposureOf(traits, (cve) => this.#share(cve)));
    }
    return this.#byEnvoy.get(envoyId)!;
  }

  #share(cve: Cve): Cve {
    const key = Object.values(cve).join();
    if (this.#shared.size > MOST_SHARED) this.#shared.clear();
    if (!this.#shared.has(key)) this.#shared.set(key, cve);
    return this.#shared.get(key)!;
  }
}
