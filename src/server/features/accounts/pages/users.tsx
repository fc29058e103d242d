import plus from "lucide-static/icons/plus.svg" with { type: "text" };
import siren from "lucide-static/icons/siren.svg" with { type: "text" };
import people from "lucide-static/icons/users.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import {
  Badge,
  Card,
  Dialog,
  Empty,
  Field,
  type Html,
  Input,
  None,
  type Page,
  pageOf,
  Pager,
  paging,
  path,
  t,
  Table,
  Time,
  type View,
} from "../../../console/mod.ts";
import { NewPassword, RoleSelect, signInOf } from "./fields.tsx";
import type { SignInDeps } from "./sign_in.tsx";

export function usersPage(method: SignInDeps["method"]): Page {
  const provided = method === "oidc" || method === "proxy";
  return {
    path: "/users",
    needs: api.listUsers,
    nav: { group: "admin", order: 20, label: () => t("Users"), icon: people },
    async show(visit): Promise<View> {
      const [{ users }, page] = [await visit.api.listUsers(), paging(visit, 100)];
      return {
        title: t("Users"),
        about: provided
          ? t("People appear here, as viewers, when they first sign in.")
          : t("Who may use the console and the API"),
        // Under OIDC, a user made here could never sign in, and would take the real one's name.
        actions: [<EmergencyAccess />, method !== "oidc" && <NewUser />],
        body: (
          <Card flush>
            <Table
              label={t("Users")}
              rows={pageOf(users, page)}
              empty={
                <Empty
                  icon={people}
                  title={t("No users yet")}
                  text={t("The first one is always an admin.")}
                />
              }
              columns={[
                {
                  head: t("Username"),
                  cell: ({ id, username }) => (
                    <span class="row">
                      <a class="name" href={path`/users/${username}`}>{username}</a>
                      {id === visit.caller.userId && <Badge>{t("You")}</Badge>}
                    </span>
                  ),
                },
                {
                  head: t("Role"),
                  cell: ({ role }) => (
                    <Badge tone={role === "admin" ? "info" : "idle"}>{role}</Badge>
                  ),
                },
                {
                  head: t("Name"),
                  class: "wide",
                  cell: ({ display_name }) => display_name || <None />,
                },
                { head: t("E-mail"), class: "wide", cell: ({ email }) => email || <None /> },
                { head: t("Signs in with"), cell: signInOf },
                {
                  head: t("Created"),
                  class: "wide end muted",
                  cell: ({ created_at }) => <Time at={created_at} />,
                },
              ]}
            />
            <Pager {...page} total={users.length} />
          </Card>
        ),
      };
    },
  };
}

function NewUser(): Html {
  return (
    <Dialog
      label={t("New user")}
      icon={plus}
      look="primary"
      title={t("New user")}
      action="/users"
      submit={t("Create")}
    >
      <Input label={t("Username")} name="username" required />
      <RoleSelect value="viewer" />
      <NewPassword label={t("Password")} />
    </Dialog>
  );
}

function EmergencyAccess(): Html {
  return (
    <Dialog
      label={t("Emergency access")}
      icon={siren}
      danger
      title={t("Record emergency access")}
      action="/emergency-access"
      submit={t("Record")}
    >
      <p>
        {t(
          "If you must go around the usual controls, say why. It goes into the audit log for good, and grants nothing.",
        )}
      </p>
      <Field label={t("Reason")}>
        <textarea name="reason" rows={3} required />
      </Field>
    </Dialog>
  );
}
