import { LICENSE_STAGES, type LicenseStatus } from "../../../contract/license.ts";
import { DAY } from "../../../lib/duration.ts";
import { count, listSome } from "../../../lib/text.ts";
import { fail, type Finding, pass, skip, warn } from "../../platform/checks.ts";
import type { Found } from "./folder.ts";

const WARNING_DAYS = 30;
export const RENEW = "Put a new licence in paths.license_dir.";

const FREE: LicenseStatus["license"] = {
  version: 1,
  license_id: "",
  customer_id: "",
  customer_name: "",
  tier: "free",
  max_envoys: 0,
  issued_at: "",
  expires_at: "",
};

/** As an admin sees it. */
export function standingOf(
  { terms, problems }: Found,
  { active, machine, now }: { active: number; machine: string; now: number },
): LicenseStatus {
  const { max_envoys, expires_at } = terms ?? FREE;
  const days = terms ? Math.max(0, Math.ceil((Date.parse(expires_at) + DAY - now) / DAY)) : 0;
  const stage = Math.max(
    terms && days === 0 ? LICENSE_STAGES.expired : 0,
    max_envoys > 0 && active >= max_envoys ? LICENSE_STAGES.atCap : 0,
    terms && days <= WARNING_DAYS ? LICENSE_STAGES.expiring : 0,
  );
  return {
    stage,
    license: terms ?? FREE,
    active_envoys: active,
    max_envoys,
    expires_at,
    days_remaining: days,
    machine_fingerprint: machine,
    problems,
  };
}

export function forOthers(status: LicenseStatus): LicenseStatus {
  const { machine_fingerprint: _, ...terms } = status.license;
  const license = { ...terms, license_id: "", customer_id: "", customer_name: "" };
  return { ...status, license, machine_fingerprint: "" };
}

/** Why no new host may enrol, if none may. */
export function barOf({ stage, expires_at, max_envoys }: LicenseStatus): string | undefined {
  if (stage === LICENSE_STAGES.expired) return `the licence ended on ${expires_at}`;
  if (stage !== LICENSE_STAGES.atCap) return undefined;
  return `the fleet is at the licence's cap of ${count(max_envoys, "envoy")}`;
}

export function judgeLicense(status: LicenseStatus): Finding {
  const { stage, expires_at, days_remaining, problems } = status;
  const bar = barOf(status);
  if (bar) {
    return (stage === LICENSE_STAGES.expired ? fail : warn)(`${bar}, so no host can enrol`, RENEW);
  }
  if (problems.length > 0) {
    return (expires_at ? warn : fail)(listSome(problems, 3), "Replace or remove the file.");
  }
  if (!expires_at) return skip("there is no licence file: the tier is free, with no cap");
  const lasts = `the licence lasts ${count(days_remaining, "more day")}, until ${expires_at}`;
  return stage === LICENSE_STAGES.expiring ? warn(lasts, RENEW) : pass(lasts);
}
