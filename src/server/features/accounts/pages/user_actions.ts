import { api } from "../../../../contract/api.ts";
import type { User } from "../../../../contract/accounts.ts";
import { type Role, ROLES } from "../../../../contract/permissions.ts";
import { type Action, type Form, type Outcome, t } from "../../../console/mod.ts";

const roleIn = (form: Form): Role | undefined => ROLES.find((role) => role === form.text("role"));

export const userActions: Action[] = [{
  path: "/users",
  needs: api.createUser,
  async act({ api }, form): Promise<Outcome> {
    const { username: name } = await api.createUser({
      username: form.text("username"),
      password: form.repeated("password"),
      role: roleIn(form),
    });
    return { notice: t("{name} can now sign in.", { name }) };
  },
}, {
  path: "/users/:id",
  needs: api.updateUser,
  async act({ api, param }, form): Promise<Outcome> {
    const before = (await api.listUsers()).users.find(({ id }) => id === param("id"));
    // Only what differs is sent, so that the audit entry names just that.
    const changed = (field: "display_name" | "email" | "ssh_public_key"): Partial<User> =>
      form.text(field) === before?.[field] ? {} : { [field]: form.text(field) };
    const fields = {
      ...changed("display_name"),
      ...changed("email"),
      ...changed("ssh_public_key"),
    };
    await api.updateUser({ ...fields, id: param("id"), role: roleIn(form) });
    return { notice: t("Saved.") };
  },
}, {
  path: "/users/:id/password",
  needs: api.resetPassword,
  async act({ api, param }, form): Promise<Outcome> {
    await api.resetPassword({
      id: param("id"),
      password: form.repeated("password"),
      revoke_tokens: form.checked("revoke_tokens"),
    });
    return { notice: t("The password is reset, and their sessions have ended.") };
  },
}, {
  path: "/users/:id/totp",
  needs: api.resetTotp,
  async act({ api, param }): Promise<Outcome> {
    await api.resetTotp({ id: param("id") });
    return { notice: t("Two-factor authentication is off.") };
  },
}, {
  path: "/users/:id/tokens/:token/revoke",
  needs: api.revokeUserToken,
  async act({ api, param }): Promise<Outcome> {
    await api.revokeUserToken({ id: param("id"), token: param("token") });
    return { notice: t("The token is revoked.") };
  },
}, {
  path: "/users/:id/delete",
  needs: api.deleteUser,
  async act({ api, param }): Promise<Outcome> {
    await api.deleteUser({ id: param("id") });
    return { go: "/users", notice: t("The user is deleted.") };
  },
}, {
  path: "/emergency-access",
  needs: api.recordEmergencyAccess,
  async act({ api }, form): Promise<Outcome> {
    await api.recordEmergencyAccess({ reason: form.text("reason") });
    return { notice: t("It is recorded in the audit log.") };
  },
}];
