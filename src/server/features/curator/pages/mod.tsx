import box from "lucide-static/icons/package.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import { formatBytes } from "../../../../lib/bytes.ts";
import {
  Badge,
  Card,
  Copyable,
  Facts,
  may,
  None,
  number,
  type Outcome,
  type Pages,
  path,
  t,
  Time,
  type View,
  type Visit,
} from "../../../console/mod.ts";
import {
  BlockableName,
  crumbsTo,
  Digest,
  FirstStep,
  Listing,
  Moderate,
  swarmFrame,
} from "../../swarm/mod.ts";
import german from "./de.json" with { type: "json" };
import { keyActions, keysCard } from "./keys.tsx";

const HOME = "/swarm/curator";

export const curatorPages: Pages = {
  german,
  pages: [
    { path: HOME, needs: api.listArtifacts, show: showList },
    { path: `${HOME}/:id`, needs: api.inspectArtifact, show: showArtifact },
  ],
  actions: [...keyActions, {
    path: `${HOME}/:id/block`,
    needs: api.blockArtifact,
    act: ({ api, param }): Promise<Outcome> =>
      api.blockArtifact({ artifact_id: param("id") }).then(() => ({})),
  }, {
    path: `${HOME}/:id/unblock`,
    needs: api.unblockArtifact,
    act: ({ api, param }): Promise<Outcome> =>
      api.unblockArtifact({ artifact_id: param("id") }).then(() => ({})),
  }],
};

async function showList(visit: Visit): Promise<View> {
  const { artifacts } = await visit.api.listArtifacts();
  return await swarmFrame(visit, "curator", {
    about: t("Signed files, by version and platform"),
    body: [
      <Listing
        visit={visit}
        label="Curator"
        rows={artifacts}
        empty={
          <FirstStep
            icon={box}
            title={t("No artifact has been pushed")}
            command="muster-envoy curator push NAME:VERSION FILE"
          />
        }
        columns={[
          {
            head: t("Name"),
            class: "fill",
            cell: ({ name, artifact_id, blocked }) => (
              <BlockableName
                name={name}
                href={path`/swarm/curator/${artifact_id}`}
                blocked={blocked}
              />
            ),
          },
          {
            head: t("Publisher"),
            class: "wide",
            cell: ({ owner, publisher }) => owner || <Digest hex={publisher} />,
          },
          { head: t("Version"), class: "mono", cell: ({ latest }) => latest ?? <None /> },
          { head: t("Size"), class: "wide end", cell: ({ size }) => formatBytes(size) },
          {
            head: t("When"),
            class: "wide end muted",
            cell: (own) => <Time at={own.updated_at} />,
          },
        ]}
      />,
      await keysCard(visit),
    ],
  });
}

async function showArtifact(visit: Visit): Promise<View> {
  const { artifact_id, name, owner, publisher, blocked } = await visit.api.inspectArtifact({
    artifact_id: visit.param("id"),
  });
  const { versions } = await visit.api.artifactVersions({ artifact_id });
  const files = versions.flatMap(({ platforms, ...version }) =>
    platforms.map((file) => ({ ...version, ...file }))
  );
  const moderate = (
    <Moderate name={name} href={path`/swarm/curator/${artifact_id}`} blocked={blocked}>
      <p>{t("Nobody can then pull or push it. Files that hosts have installed stay.")}</p>
    </Moderate>
  );
  return {
    title: name,
    crumbs: crumbsTo("Curator", HOME),
    badge: blocked && <Badge tone="bad">{t("Blocked")}</Badge>,
    actions: may(api.blockArtifact) && moderate,
    liveMs: 5000,
    body: [
      <Card>
        <Facts
          facts={[
            [
              t("Publisher"),
              <span class="row">
                {owner}
                <Digest hex={publisher} />
              </span>,
            ],
            [t("Id"), <Copyable text={artifact_id} />],
          ]}
        />
      </Card>,
      <Listing
        visit={visit}
        label={t("Versions")}
        rows={files}
        columns={[
          {
            head: t("Version"),
            cell: ({ version, tags, expired }) => (
              <span class="row">
                <b class="mono">{version}</b>
                {tags.map((tag) => <Badge tone="info">{tag}</Badge>)}
                {expired && <Badge>{t("Expired")}</Badge>}
              </span>
            ),
          },
          { head: t("Platform"), class: "mono", cell: ({ os, arch }) => `${os}/${arch}` },
          { head: t("File"), class: "wide fill", cell: ({ filename }) => filename },
          { head: "SHA-256", class: "wide", cell: ({ sha256 }) => <Digest hex={sha256} /> },
          { head: t("Size"), class: "wide end", cell: ({ size }) => formatBytes(size) },
          { head: t("Hosts"), class: "wide end", cell: ({ holders }) => number(holders) },
          {
            head: t("When"),
            class: "wide end muted",
            cell: (own) => <Time at={own.pushed_at} />,
          },
        ]}
      />,
    ],
  };
}
