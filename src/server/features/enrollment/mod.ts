import type { Feature } from "../../platform/feature.ts";
import { enrollmentPages } from "./pages/mod.tsx";
import { type RegisterDeps, registerRoutes } from "./register.ts";
import { type TokenDeps, tokenRoutes } from "./token_routes.ts";

export type { Referrals } from "./referral.ts";
export { issueHostToken, tokenWasUsed, withdrawToken } from "./host_tokens.ts";
export { enrollmentMigrations } from "./token_store.ts";

/** How a host gets its identity. */
export function createEnrollment(deps: RegisterDeps & TokenDeps): Feature {
  return { routes: [...registerRoutes(deps), ...tokenRoutes(deps)], pages: enrollmentPages };
}
