import { api } from "../../../../contract/api.ts";
import type { SessionView } from "../../../../contract/sign_in.ts";
import {
  type Action,
  Badge,
  Card,
  Chips,
  Dialog,
  Facts,
  type Html,
  Input,
  type Outcome,
  type Page,
  path,
  PostButton,
  redirect,
  t,
  Table,
  Time,
  type View,
} from "../../../console/mod.ts";
import { NewPassword, signInOf } from "./fields.tsx";
import { TotpCard } from "./totp.tsx";

export const accountPage: Page = {
  path: "/account",
  needs: api.whoAmI,
  async show({ api }): Promise<View | Response> {
    const [self, { sessions }] = [await api.whoAmI(), await api.listSessions()];
    if (!self.id) return redirect("/");
    const hasPassword = self.auth_method === "basic";
    return {
      title: t("Your account"),
      actions: <a class="button" href="/tokens">{t("API tokens")}</a>,
      body: [
        <div class="columns">
          <Card title={self.username} aside={hasPassword && <ChangePassword />}>
            <Facts
              facts={[
                [t("Name"), self.display_name],
                [t("E-mail"), self.email],
                [t("Signs in with"), signInOf(self)],
                [t("Role"), self.role],
                [t("Permissions"), <Chips names={self.permissions} />],
              ]}
            />
          </Card>
          {hasPassword && <TotpCard {...self} />}
        </div>,
        sessions.length > 0 && (
          <Card title={t("Where you are signed in")} flush>
            <Sessions sessions={sessions} />
          </Card>
        ),
      ],
    };
  },
};

function ChangePassword(): Html {
  return (
    <Dialog
      label={t("Change password")}
      look="small"
      title={t("Change password")}
      action="/account/password"
      submit={t("Change password")}
    >
      <Input
        label={t("Current password")}
        name="current"
        type="password"
        autocomplete="current-password"
        required
      />
      <NewPassword label={t("New password")} />
    </Dialog>
  );
}

function Sessions({ sessions }: { sessions: SessionView[] }): Html {
  return (
    <Table
      label={t("Where you are signed in")}
      rows={sessions}
      columns={[
        {
          head: t("Browser"),
          class: "fill",
          cell: ({ user_agent }) => <span title={user_agent}>{browserOf(user_agent)}</span>,
        },
        { head: t("Address"), class: "mono", cell: ({ source }) => source },
        {
          head: t("Signed in"),
          class: "wide muted",
          cell: ({ created_at }) => <Time at={created_at} />,
        },
        {
          head: t("Last active"),
          class: "wide muted",
          cell: ({ active_at }) => <Time at={active_at} />,
        },
        {
          head: t("Actions"),
          unseen: true,
          class: "end",
          cell: ({ id, current }) =>
            current ? <Badge tone="good">{t("This one")}</Badge> : (
              <PostButton
                action={path`/account/sessions/${id}/end`}
                label={t("Sign out")}
                look="small"
              />
            ),
        },
      ]}
    />
  );
}

/** Each browser claims to be those after it in the list as well. */
function browserOf(agent: string): string {
  const first = (...names: string[]): string | undefined =>
    names.find((name) => agent.includes(name));
  const browser = first("Firefox", "Edg", "Chrome", "Safari")?.replace("Edg", "Edge");
  const system = first("Android", "iPhone", "iPad", "Windows", "Mac", "Linux");
  return browser ? [browser, system].filter(Boolean).join(" · ") : agent || t("Unknown");
}

export const accountActions: Action[] = [{
  path: "/account/password",
  needs: api.changePassword,
  async act({ api }, form): Promise<Outcome> {
    await api.changePassword({
      current_password: form.exact("current"),
      new_password: form.repeated("password"),
    });
    return { notice: t("Your password is changed, and your other sessions have ended.") };
  },
}, {
  path: "/account/sessions/:id/end",
  needs: api.endSession,
  async act({ api, param }): Promise<Outcome> {
    await api.endSession({ id: param("id") });
    return { notice: t("That session has ended.") };
  },
}];
