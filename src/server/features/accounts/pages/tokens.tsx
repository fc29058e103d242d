import key from "lucide-static/icons/key-round.svg" with { type: "text" };
import plus from "lucide-static/icons/plus.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { ApiToken } from "../../../../contract/accounts.ts";
import {
  type Action,
  Badge,
  Card,
  Copyable,
  Dialog,
  Empty,
  type Html,
  Input,
  type Outcome,
  type Page,
  path,
  scope,
  Select,
  t,
  Table,
  Time,
  type View,
} from "../../../console/mod.ts";

export function tokensPage(loginCommand: string): Page {
  return {
    path: "/tokens",
    needs: api.listApiTokens,
    nav: { group: "admin", order: 40, label: () => t("API tokens"), icon: key },
    async show({ api }): Promise<View> {
      const [self, { tokens }] = [await api.whoAmI(), await api.listApiTokens()];
      const byPassword = self.auth_method === "basic";
      return {
        title: t("API tokens"),
        about: t("A token acts as its owner, with the role that they have at the time."),
        actions: <NewToken askOwner={!self.id} />,
        body: [
          <Card flush>
            <Tokens
              tokens={tokens}
              showOwner={!self.id}
              revokeAt={(id) => path`/tokens/${id}/revoke`}
            />
          </Card>,
          <Card title={t("Use the CLI from your own machine")}>
            <Copyable
              text={`${loginCommand} ${
                byPassword ? `--username ${self.username}` : "--token-stdin"
              }`}
            />
          </Card>,
        ],
      };
    },
  };
}

function NewToken({ askOwner }: { askOwner: boolean }): Html {
  const days = [7, 30, 90, 365].map((n) => [`${n}d`, t("{n} days", { n })] as const);
  return (
    <Dialog
      label={t("New token")}
      icon={plus}
      look="primary"
      title={t("New token")}
      action="/tokens"
      submit={t("Create")}
    >
      <Input label={t("Name")} name="name" placeholder="deploy-pipeline" required />
      {askOwner && <Input label={t("Owner")} name="user" required />}
      <Select label={t("Expires after")} name="expires_in" value="90d" options={days} />
    </Dialog>
  );
}

interface TokensProps {
  tokens: ApiToken[];
  showOwner?: boolean;
  revokeAt(id: string): string;
}

export function Tokens({ tokens, showOwner = false, revokeAt }: TokensProps): Html {
  return (
    <Table
      label={t("API tokens")}
      rows={tokens}
      empty={
        <Empty
          icon={key}
          title={t("No tokens")}
          text={t("Scripts and the CLI use one in place of a password.")}
        />
      }
      columns={[
        { head: t("Name"), class: "fill", cell: ({ name }) => <b>{name}</b> },
        showOwner && { head: t("Owner"), cell: ({ user }) => user },
        {
          head: t("Created"),
          class: "wide muted",
          cell: ({ created_at }) => <Time at={created_at} />,
        },
        {
          head: t("Expires"),
          cell: ({ expires_at }) =>
            Date.parse(expires_at) > scope().now
              ? <Time at={expires_at} />
              : <Badge tone="warn">{t("Expired")}</Badge>,
        },
        {
          head: t("Actions"),
          unseen: true,
          class: "end",
          cell: ({ id, name }) => (
            <Dialog
              label={t("Revoke")}
              look="small"
              danger
              title={t("Revoke “{name}”?", { name })}
              action={revokeAt(id)}
              submit={t("Revoke")}
            >
              <p>{t("Whatever uses it stops working at once.")}</p>
            </Dialog>
          ),
        },
      ]}
    />
  );
}

export const tokenActions: Action[] = [{
  path: "/tokens",
  needs: api.createApiToken,
  async act({ api }, form): Promise<Outcome> {
    const { token } = await api.createApiToken({
      name: form.text("name"),
      expires_in: form.optional("expires_in"),
      user: form.optional("user"),
    });
    return {
      title: t("Your new token"),
      show: [<p>{t("Copy it now. It is not shown again.")}</p>, <Copyable text={token} />],
    };
  },
}, {
  path: "/tokens/:id/revoke",
  needs: api.revokeApiToken,
  async act({ api, param }): Promise<Outcome> {
    await api.revokeApiToken({ id: param("id") });
    return { notice: t("The token is revoked.") };
  },
}];
