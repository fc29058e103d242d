import type { User } from "../../../../contract/accounts.ts";
import { type Role, ROLES } from "../../../../contract/permissions.ts";
import { type Html, Input, Select, t } from "../../../console/mod.ts";

/** The fields `password` and `password_again`. */
export function NewPassword({ label }: { label: string }): Html {
  const rules = {
    type: "password",
    autocomplete: "new-password",
    minlength: 8,
    required: true,
  } as const;
  return (
    <>
      <Input label={label} name="password" hint={t("At least 8 characters")} {...rules} />
      <Input label={t("Once more")} name="password_again" {...rules} />
    </>
  );
}

export function RoleSelect({ value }: { value: Role }): Html {
  const rights: Record<Role, string> = {
    viewer: t("sees the fleet"),
    operator: t("publishes and runs tasks"),
    auditor: t("reads the audit log"),
    compliance: t("audits and keeps evidence"),
    admin: t("does everything"),
  };
  return (
    <Select
      label={t("Role")}
      name="role"
      value={value}
      options={ROLES.map((role) => [role, `${role}: ${rights[role]}`])}
    />
  );
}

export function signInOf(
  { auth_method, totp_enabled }: Pick<User, "auth_method" | "totp_enabled">,
): string {
  if (auth_method === "basic") return totp_enabled ? t("Password and TOTP") : t("Password");
  return auth_method === "oidc" ? t("Single sign-on") : t("Reverse proxy");
}
