import { api } from "../../../../contract/api.ts";
import type { RemoteSession } from "../../../../contract/scrier.ts";
import {
  Badge,
  Banner,
  Card,
  Copyable,
  type Html,
  Input,
  type Page,
  path,
  PostButton,
  t,
  type View,
} from "../../../console/mod.ts";
import { destination, service } from "./frame.ts";
import { modulePath } from "./modules.ts";

export const sessionPage: Page = {
  path: "/scrier/sessions/:id",
  needs: api.remoteSessionStatus,
  async show({ api, param }): Promise<View> {
    const session = await api.remoteSessionStatus({ id: param("id") });
    const { envoy_id, protocol, port, relay, error, attached_at, recorded } = session;
    const script = relay !== "raw" ? relay : protocol === "vnc" && "vnc";
    const shown = error === undefined && !attached_at && script;
    return {
      title: destination(session),
      crumbs: [{ label: t("Remote access"), href: "/scrier" }],
      badge: [
        <Badge>{service(session)}</Badge>,
        recorded && <Badge tone="warn">{t("Recorded")}</Badge>,
      ],
      actions: script && relay !== "guacamole" && (
        <PostButton
          action="/scrier/connect"
          values={{ host: envoy_id, protocol, port: String(port) }}
          label={t("New session")}
        />
      ),
      drawsImages: protocol !== "ssh",
      body: shown ? <Screen session={session} script={shown} /> : <NotShown {...session} />,
    };
  },
};

function Screen(
  { session, script }: { session: RemoteSession; script: Parameters<typeof modulePath>[0] },
): Html {
  return (
    <div
      class="remote"
      data-session={session.session_id}
      data-connected={t("Connected. Leaving this page ends the session.")}
      data-ended={t("The session has ended:")}
      data-lost={t("the connection to the server was lost")}
    >
      {script === "vnc" && (
        <form class="filters" method="dialog" hidden>
          <Input label={t("Username")} name="username" />
          <Input label={t("VNC password")} name="password" type="password" />
          <button type="submit" class="primary">{t("Connect")}</button>
        </form>
      )}
      <div
        class="screen"
        role="application"
        aria-label={destination(session)}
        tabindex={script === "guacamole" ? 0 : undefined}
      />
      <div class="row">
        {script !== "terminal" && (
          <button type="button" class="small" data-attention>{t("Send Ctrl-Alt-Del")}</button>
        )}
        <p class="muted" role="status">{t("Connecting…")}</p>
      </div>
      <script type="module" src={modulePath(script)}></script>
    </div>
  );
}

function NotShown({ session_id, error, recording }: RemoteSession): Html {
  const play = recording && (
    <a class="button small" href={path`/scrier/recordings/${session_id}`}>{t("Play")}</a>
  );
  if (error !== undefined) {
    return <Banner tone="info" action={play}>{t("The session has ended:")} {error}</Banner>;
  }
  return (
    <Card>
      <p>{t("This session belongs to another window or program. To end it from a shell:")}</p>
      <Copyable text={`muster scrier close ${session_id}`} />
    </Card>
  );
}
