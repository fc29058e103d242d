import film from "lucide-static/icons/clapperboard.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import { formatBytes } from "../../../../lib/bytes.ts";
import {
  Card,
  Empty,
  Facts,
  type Page,
  Pager,
  paging,
  path,
  t,
  Table,
  Time,
  type View,
} from "../../../console/mod.ts";
import { destination, framed } from "./frame.ts";
import { modulePath } from "./modules.ts";

export const recordingsPage: Page = {
  path: "/scrier/recordings",
  needs: api.listRecordings,
  async show(visit): Promise<View> {
    const page = paging(visit);
    const { recordings, total } = await visit.api.listRecordings({
      limit: page.limit,
      offset: page.offset,
    });
    const why = t("With scrier.recording_enabled, each terminal is here once it has ended.");
    return {
      ...framed("/scrier/recordings"),
      body: (
        <Card flush>
          <Table
            label={t("Recordings")}
            rows={recordings}
            empty={<Empty icon={film} title={t("No recordings")} text={why} />}
            columns={[
              {
                head: t("Session"),
                class: "fill",
                cell: (own) => (
                  <a class="name" href={path`/scrier/recordings/${own.session_id}`}>
                    {destination(own)}
                  </a>
                ),
              },
              { head: t("User"), cell: ({ username }) => username },
              {
                head: t("Size"),
                class: "wide end",
                cell: (own) => formatBytes(own.recording?.bytes ?? 0),
              },
              { head: t("Started"), class: "muted", cell: (own) => <Time at={own.created_at} /> },
            ]}
          />
          <Pager {...page} total={total} />
        </Card>
      ),
    };
  },
};

export const playerPage: Page = {
  path: "/scrier/recordings/:id",
  needs: api.getRecording,
  async show({ api, param }): Promise<View> {
    const session = await api.getRecording({ id: param("id") });
    const { session_id: id, username, created_at, error, recording } = session;
    return {
      title: destination(session),
      crumbs: [
        { label: t("Remote access"), href: "/scrier" },
        { label: t("Recordings"), href: "/scrier/recordings" },
      ],
      actions: (
        <a class="button" href={path`/api/v1/scrier/recordings/${id}/cast`} download>
          {t("Download")}
        </a>
      ),
      body: [
        <div class="remote" data-session={id}>
          <div class="row">
            <button type="button" data-play={t("Play")} data-pause={t("Pause")}>
              {t("Pause")}
            </button>
            <input type="range" min={0} max={1000} value="0" aria-label={t("Position")} />
            <time class="muted mono" />
            <select aria-label={t("Speed")}>
              {[1, 2, 4, 16].map((own) => <option value={own}>{own}×</option>)}
            </select>
            <p class="muted" role="status" />
          </div>
          <div class="screen" role="group" tabindex={0} aria-label={destination(session)} />
          <script type="module" src={modulePath("player")}></script>
        </div>,
        <Card>
          <Facts
            facts={[
              [t("User"), username],
              [t("Started"), <Time at={created_at} as="full" />],
              [t("How it ended"), error],
              ["SHA-256", <code>{recording?.sha256}</code>],
            ]}
          />
        </Card>,
      ],
    };
  },
};
