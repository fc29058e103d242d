import { api } from "../../../../contract/api.ts";
import {
  type Action,
  Card,
  Dialog,
  Input,
  None,
  type Outcome,
  type Page,
  path,
  t,
  Table,
  type View,
} from "../../../console/mod.ts";
import { framed } from "./frame.ts";

export const usersPage: Page = {
  path: "/scrier/users",
  needs: api.listOsUsers,
  async show({ api }): Promise<View> {
    const { users } = await api.listOsUsers();
    return {
      ...framed("/scrier/users"),
      body: (
        <Card flush>
          <Table
            label={t("OS users")}
            rows={users}
            columns={[
              { head: t("User"), class: "fill", cell: ({ username }) => username },
              { head: t("Logs in as"), class: "mono", cell: ({ os_user }) => os_user || <None /> },
              {
                head: t("Actions"),
                unseen: true,
                class: "end",
                cell: ({ username, os_user }) => (
                  <Dialog
                    label={t("Change")}
                    look="small"
                    title={t("The OS user of {username}", { username })}
                    action={path`/scrier/users/${username}`}
                    submit={t("Save")}
                  >
                    <Input
                      label={t("Logs in as")}
                      name="os_user"
                      value={os_user}
                      hint={t("It must exist on the host, and cannot be root. Empty: no SSH.")}
                    />
                  </Dialog>
                ),
              },
            ]}
          />
        </Card>
      ),
    };
  },
};

export const mapAction: Action = {
  path: "/scrier/users/:username",
  needs: api.setOsUser,
  async act({ api, param }, form): Promise<Outcome> {
    await api.setOsUser({ username: param("username"), os_user: form.text("os_user") });
    return {};
  },
};
