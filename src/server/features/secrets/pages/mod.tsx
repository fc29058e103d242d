import key from "lucide-static/icons/lock-keyhole.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { SecretsStatus } from "../../../../contract/secrets.ts";
import {
  attempt,
  Badge,
  Banner,
  Card,
  Copyable,
  Dialog,
  Empty,
  Filters,
  type Html,
  Input,
  type Item,
  type Outcome,
  pageOf,
  Pager,
  type Pages,
  paging,
  sentence,
  StateBadge,
  t,
  Table,
  type View,
  type Visit,
} from "../../../console/mod.ts";
import german from "./de.json" with { type: "json" };

/** No page reads or sets a value, so none can pass through a browser. */
export const secretsPages: Pages = {
  german,
  pages: [{
    path: "/secrets",
    needs: api.listSecrets,
    nav: { group: "change", order: 20, label: () => t("Secrets"), icon: key },
    async show(visit): Promise<View> {
      const status = await visit.api.secretsStatus();
      const { backend, locked, problem } = status;
      const state = locked
        ? { label: t("Locked"), tone: "warn" as const }
        : { label: t("Unlocked"), tone: "good" as const };
      return {
        title: t("Secrets"),
        badge: backend === "local" ? <StateBadge {...state} /> : <Badge>Vault</Badge>,
        about: t("Only their paths are shown here. The CLI sets and reads their values."),
        actions: backend === "local" && <Lock {...status} />,
        body: [
          problem && <Banner tone="bad">{sentence(problem)}</Banner>,
          locked
            ? (
              <Card>
                <Empty
                  icon={key}
                  title={t("The store is locked")}
                  text={t(
                    "Until it is unlocked, hosts that use a secret stay on their last policy.",
                  )}
                />
              </Card>
            )
            : await attempt(() => paths(visit)),
        ],
      };
    },
  }],
  actions: [{
    path: "/secrets/lock",
    needs: api.lockSecrets,
    async act({ api }): Promise<Outcome> {
      await api.lockSecrets();
      return {};
    },
  }, {
    path: "/secrets/unlock",
    needs: api.unlockSecrets,
    async act({ api }, form): Promise<Outcome> {
      await api.unlockSecrets({ passphrase: form.exact("passphrase") || undefined });
      return {};
    },
  }],
  attention: [{
    needs: api.secretsStatus,
    async list({ api }): Promise<Item[]> {
      const { locked } = await api.secretsStatus();
      return locked
        ? [{ tone: "warn", title: t("The secrets store is locked"), href: "/secrets" }]
        : [];
    },
  }],
};

function Lock({ locked, passphrase }: SecretsStatus): Html {
  return locked
    ? (
      <Dialog
        label={t("Unlock")}
        look="primary"
        title={t("Unlock the store")}
        action="/secrets/unlock"
        submit={t("Unlock")}
      >
        {passphrase
          ? <Input label={t("Passphrase")} name="passphrase" type="password" required />
          : <p>{t("The server opens it with its key file.")}</p>}
      </Dialog>
    )
    : (
      <Dialog
        label={t("Lock")}
        danger
        title={t("Lock the store?")}
        action="/secrets/lock"
        submit={t("Lock")}
      >
        <p>{t("Until it is unlocked, hosts that use a secret stay on their last policy.")}</p>
      </Dialog>
    );
}

async function paths(visit: Visit): Promise<Html> {
  const { secrets } = await visit.api.listSecrets();
  if (secrets.length === 0) {
    return (
      <Card>
        <Empty
          icon={key}
          title={t("No secrets yet")}
          text={t("Store one, and name it in a configcrate as secret:PATH.")}
        >
          <Copyable text="muster secrets set db/password" />
        </Empty>
      </Card>
    );
  }
  const [text, page] = [visit.query("path") ?? "", paging(visit, 100)];
  const found = secrets.filter(({ path }) => path.toLowerCase().includes(text.toLowerCase()));
  return (
    <>
      <Filters submit={t("Search")}>
        <Input label={t("Path")} name="path" value={text} />
      </Filters>
      <Card flush>
        <Table
          label={t("Secrets")}
          rows={pageOf(found, page)}
          empty={<Empty title={t("No path matches")} />}
          columns={[
            { head: t("Path"), class: "fill mono", cell: ({ path }) => path },
            {
              head: t("Status"),
              cell: ({ in_use }) =>
                in_use ? <Badge tone="info">{t("In use")}</Badge> : <Badge>{t("Unused")}</Badge>,
            },
          ]}
        />
        <Pager {...page} total={found.length} />
      </Card>
    </>
  );
}
