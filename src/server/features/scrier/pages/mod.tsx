import monitor from "lucide-static/icons/monitor.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { RemoteSession } from "../../../../contract/scrier.ts";
import {
  Card,
  Dialog,
  Empty,
  type Html,
  Input,
  type Outcome,
  Pager,
  type Pages,
  paging,
  path,
  PostButton,
  Select,
  Status,
  t,
  Table,
  Time,
  type View,
  type Visit,
} from "../../../console/mod.ts";
import type { Settings } from "../../../platform/settings/schema.ts";
import german from "./de.json" with { type: "json" };
import { destination, framed, service } from "./frame.ts";
import { modulesPage } from "./modules.ts";
import { playerPage, recordingsPage } from "./recordings.tsx";
import styles from "./scrier.css" with { type: "text" };
import { sessionPage } from "./session.tsx";
import { mapAction, usersPage } from "./users.tsx";

type Scrier = Settings["scrier"];

export function scrierPages(scrier: Scrier): Pages {
  const nav = {
    group: "fleet",
    order: 85,
    label: () => t("Remote access"),
    icon: monitor,
  } as const;
  return {
    german,
    styles,
    pages: [
      {
        path: "/scrier",
        needs: api.listRemoteSessions,
        nav: scrier.enabled ? nav : undefined,
        show: (visit) => sessionsView(visit, scrier),
      },
      sessionPage,
      recordingsPage,
      playerPage,
      usersPage,
      modulesPage,
    ],
    hostActions: [{
      needs: api.openRemoteSession,
      order: 5,
      show: (_, { id, connected }) =>
        scrier.enabled && connected && <Connect scrier={scrier} host={id} />,
    }],
    actions: [mapAction, {
      path: "/scrier/connect",
      needs: api.openRemoteSession,
      async act({ api }, form): Promise<Outcome> {
        const { session_id } = await api.openRemoteSession({
          envoy_id: form.text("host"),
          protocol: form.text("protocol") as RemoteSession["protocol"],
          port: form.number("port"),
          username: form.optional("username"),
          password: form.exact("password") || undefined,
        });
        return { go: path`/scrier/sessions/${session_id}` };
      },
    }, {
      path: "/scrier/sessions/:id/close",
      needs: api.closeRemoteSession,
      async act({ api, param }): Promise<Outcome> {
        await api.closeRemoteSession({ id: param("id") });
        return {};
      },
    }],
  };
}

async function sessionsView(visit: Visit, scrier: Scrier): Promise<View> {
  const page = paging(visit);
  const { sessions, total } = await visit.api.listRemoteSessions({
    limit: page.limit,
    offset: page.offset,
  });
  const how = scrier.enabled
    ? t("Open a shell or a desktop on any connected host. It needs no inbound port.")
    : t("Remote access is off. Set scrier.enabled in server.yaml.");
  return {
    ...framed("/scrier"),
    actions: scrier.enabled && <Connect scrier={scrier} look="primary" />,
    liveMs: 2000,
    body: (
      <Card flush>
        <Table
          label={t("Your sessions")}
          rows={sessions}
          empty={<Empty icon={monitor} title={t("No remote sessions")} text={how} />}
          columns={[
            {
              head: t("Session"),
              cell: (own) => (
                <a class="name" href={path`/scrier/sessions/${own.session_id}`}>
                  {destination(own)}
                </a>
              ),
            },
            { head: t("Service"), class: "wide", cell: service },
            {
              head: t("Status"),
              class: "fill",
              cell: ({ status, error }) =>
                error !== undefined
                  ? <span class="muted">{error}</span>
                  : status === "ready"
                  ? <Status tone="good" label={t("Connected")} />
                  : <Status tone="info" busy label={t("Connecting…")} />,
            },
            {
              head: t("Started"),
              class: "wide muted",
              cell: (own) => <Time at={own.created_at} />,
            },
            {
              head: t("Actions"),
              unseen: true,
              class: "end",
              cell: ({ session_id: id, ended_at, recording }) =>
                ended_at
                  ? recording && (
                    <a class="button small" href={path`/scrier/recordings/${id}`}>{t("Play")}</a>
                  )
                  : (
                    <PostButton
                      action={path`/scrier/sessions/${id}/close`}
                      label={t("Disconnect")}
                      look="small"
                    />
                  ),
            },
          ]}
        />
        <Pager {...page} total={total} />
      </Card>
    ),
  };
}

function Connect({ scrier, host, look }: { scrier: Scrier; host?: string; look?: string }): Html {
  const protocols: [string, string][] = [["ssh", t("Terminal (SSH)")], ["vnc", t("Desktop (VNC)")]];
  if (scrier.guacd_addr) protocols.push(["rdp", t("Desktop (RDP)")]);
  return (
    <Dialog
      label={t("Connect")}
      icon={monitor}
      look={look}
      title={t("Open a remote session")}
      action="/scrier/connect"
      values={{ host }}
      submit={t("Connect")}
    >
      {!host && <Input label={t("Host")} name="host" required />}
      <Select label={t("Service")} name="protocol" options={protocols} />
      <Input
        label={t("Port")}
        name="port"
        inputmode="numeric"
        hint={t("Empty for the usual one. Allowed: {ports}.", {
          ports: scrier.allowed_ports.join(", "),
        })}
      />
      {scrier.guacd_addr && [
        <Input label={t("Username, for RDP")} name="username" />,
        <Input label={t("Password, for RDP")} name="password" type="password" />,
      ]}
    </Dialog>
  );
}
