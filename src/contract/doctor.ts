import { z } from "zod/v4";
import { route } from "./route.ts";

/** These are always reported, and first. Features add others. */
export const STANDING_CHECKS = {
  database: "server",
  tls: "server",
  secrets: "server",
  license: "server",
  spanner: "server",
  integrations: "server",
  config: "server",
  stale_envoys: "fleet",
} as const;

const checkResult = z.object({
  name: z.string(),
  scope: z.enum(["server", "fleet", "puddle"]),
  status: z.enum(["pass", "warn", "fail", "skip"]),
  message: z.string().describe("What was found and, for `warn` and `fail`, what to do about it"),
});
export type CheckResult = z.output<typeof checkResult>;

const diagnosis = z.object({
  status: z.enum(["healthy", "degraded", "unhealthy"]),
  checks: z.array(checkResult),
});
export type Diagnosis = z.output<typeof diagnosis>;

/** As bad as the worst of the checks. */
export function diagnosisOf(checks: CheckResult[]): Diagnosis {
  const any = (wanted: string): boolean => checks.some(({ status }) => status === wanted);
  return { status: any("fail") ? "unhealthy" : any("warn") ? "degraded" : "healthy", checks };
}

export const doctorApi = {
  doctor: route({
    method: "GET",
    path: "/api/v1/doctor",
    summary: "Check the server and its fleet",
    access: "fleet.read",
    response: diagnosis,
  }),
};
