import { api } from "../../../../contract/api.ts";
import type { User } from "../../../../contract/accounts.ts";
import { MusterError } from "../../../../lib/errors.ts";
import {
  Card,
  Checkbox,
  Dialog,
  Facts,
  Field,
  type Html,
  Input,
  type Page,
  path,
  Post,
  t,
  Time,
  type View,
  withQuery,
} from "../../../console/mod.ts";
import { NewPassword, RoleSelect, signInOf } from "./fields.tsx";
import { Tokens } from "./tokens.tsx";

export const userPage: Page = {
  path: "/users/:name",
  needs: api.updateUser,
  async show({ api, param }): Promise<View> {
    const name = param("name");
    const { users } = await api.listUsers();
    const user = users.find(({ username }) => username.toLowerCase() === name.toLowerCase());
    if (!user) throw new MusterError("notFound", t("There is no user “{name}”.", { name }));
    const { tokens } = await api.listUserTokens({ id: user.id });
    const isLastAdmin = user.role === "admin" &&
      users.filter(({ role }) => role === "admin").length === 1;
    return {
      title: user.username,
      crumbs: [{ label: t("Users"), href: "/users" }],
      actions: [
        <a class="button" href={withQuery("/audit", { operator: user.username })}>
          {t("Audit log")}
        </a>,
        !isLastAdmin && (
          <Dialog
            label={t("Delete")}
            danger
            title={t("Delete {name}?", { name: user.username })}
            action={path`/users/${user.id}/delete`}
            submit={t("Delete")}
          >
            <p>
              {t("Their sessions and tokens end at once. Their entries stay in the audit log.")}
            </p>
          </Dialog>
        ),
      ],
      body: (
        <div class="columns">
          <Card title={t("Profile")}>
            <Profile {...user} />
          </Card>
          <div class="stack">
            <Card title={t("Access")}>
              <Access {...user} />
            </Card>
            <Card title={t("API tokens")} flush>
              <Tokens
                tokens={tokens}
                revokeAt={(id) => path`/users/${user.id}/tokens/${id}/revoke`}
              />
            </Card>
          </div>
        </div>
      ),
    };
  },
};

function Profile({ id, role, display_name, email, ssh_public_key }: User): Html {
  return (
    <Post action={path`/users/${id}`} submit={t("Save")}>
      <RoleSelect value={role} />
      <Input label={t("Name")} name="display_name" value={display_name} />
      <Input label={t("E-mail")} name="email" type="email" value={email} />
      <Field label={t("SSH public key")}>
        <textarea class="mono" name="ssh_public_key" rows={3}>{ssh_public_key}</textarea>
      </Field>
    </Post>
  );
}

function Access(user: User): Html {
  const { id, username: name } = user;
  return (
    <>
      <Facts
        facts={[[t("Signs in with"), signInOf(user)], [
          t("Created"),
          <Time at={user.created_at} as="full" />,
        ]]}
      />
      {user.auth_method === "basic" && (
        <div class="row">
          <Dialog
            label={t("Reset password")}
            title={t("Reset the password of {name}", { name })}
            action={path`/users/${id}/password`}
            submit={t("Reset password")}
          >
            <NewPassword label={t("New password")} />
            <Checkbox name="revoke_tokens" label={t("Revoke their API tokens too")} />
          </Dialog>
          {user.totp_enabled && (
            <Dialog
              label={t("Reset TOTP")}
              danger
              title={t("Turn TOTP off for {name}?", { name })}
              action={path`/users/${id}/totp`}
              submit={t("Turn off")}
            >
              <p>{t("They can then sign in with their password alone.")}</p>
            </Dialog>
          )}
        </div>
      )}
    </>
  );
}
