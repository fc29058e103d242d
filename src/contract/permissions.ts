export const PERMISSIONS = [
  "fleet.read",
  "fleet.write",
  "config.publish",
  "config.rollback",
  "push.execute",
  "workflow.execute",
  "query.execute",
  "audit.read",
  "compliance.read",
  "compliance.docs.write",
  "compliance.docs.purge",
  "backup.manage",
] as const;
export type Permission = typeof PERMISSIONS[number];

export const ROLES = ["viewer", "operator", "auditor", "compliance", "admin"] as const;
export type Role = typeof ROLES[number];

export const ROLE_PERMISSIONS: Record<Role, readonly Permission[]> = {
  viewer: ["fleet.read"],
  operator: [
    "fleet.read",
    "fleet.write",
    "config.publish",
    "config.rollback",
    "push.execute",
    "workflow.execute",
    "query.execute",
  ],
  auditor: ["fleet.read", "audit.read"],
  compliance: ["fleet.read", "audit.read", "compliance.read", "compliance.docs.write"],
  admin: PERMISSIONS,
};

/** What a signed-in caller must have: a permission, the admin role, or just any role. */
export type Requirement = Permission | "admin" | "auth";

export function roleMeets(role: Role, requirement: Requirement): boolean {
  if (requirement === "auth") return true;
  return requirement === "admin" ? role === "admin" : ROLE_PERMISSIONS[role].includes(requirement);
}
