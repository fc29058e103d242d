import branch from "lucide-static/icons/git-branch.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { ProjectView, RosterMember } from "../../../../contract/swarm_gitback.ts";
import { formatBytes } from "../../../../lib/bytes.ts";
import {
  Banner,
  Card,
  Copyable,
  Facts,
  Host,
  None,
  number,
  type Pages,
  path,
  type State,
  Status,
  t,
  Table,
  Time,
  type View,
  type Visit,
} from "../../../console/mod.ts";
import { crumbsTo, Digest, FirstStep, Listing, swarmFrame } from "../../swarm/mod.ts";
import german from "./de.json" with { type: "json" };

const HOME = "/swarm/gitback";

export const gitbackPages: Pages = {
  german,
  pages: [
    { path: HOME, needs: api.gitbackFleet, show: showList },
    { path: `${HOME}/:id`, needs: api.gitbackRoster, show: showProject },
  ],
};

async function showList(visit: Visit): Promise<View> {
  const { projects } = await visit.api.gitbackFleet();
  return await swarmFrame(visit, "gitback", {
    about: t("Git projects, of which envoys keep copies for each other"),
    body: (
      <Listing
        visit={visit}
        label="Gitback"
        rows={projects}
        empty={
          <FirstStep
            icon={branch}
            title={t("Nobody has founded a project")}
            command="muster-envoy gitback project init HANDLE"
          />
        }
        columns={[
          {
            head: t("Project"),
            class: "fill",
            cell: ({ owner, handle, project_id }) => (
              <span class="row">
                <a href={path`/swarm/gitback/${project_id}`}>
                  <b>{owner ? `${owner}/${handle}` : handle}</b>
                </a>
                <Digest hex={project_id} />
              </span>
            ),
          },
          { head: t("Scope"), class: "wide", cell: ({ dr_scope }) => dr_scope },
          { head: t("Members"), class: "wide end", cell: (own) => number(own.member_count) },
          { head: t("Copies"), class: "end", cell: (own) => number(own.current_copies) },
          { head: t("Status"), cell: (own) => <Status {...stateOf(own)} /> },
          {
            head: t("Last push"),
            class: "wide end muted",
            cell: (own) => <Time at={own.last_push_at} />,
          },
        ]}
      />
    ),
  });
}

async function showProject(visit: Visit): Promise<View> {
  const { project_id, handle, members } = await visit.api.gitbackRoster({
    project_id: visit.param("id"),
  });
  const project = (await visit.api.gitbackFleet()).projects
    .find((own) => own.project_id === project_id)!;
  return {
    title: handle,
    crumbs: crumbsTo("Gitback", HOME),
    liveMs: 2000,
    body: [
      project.superseded_by && (
        <Banner tone="info">
          <a href={path`/swarm/gitback/${project.superseded_by}`}>
            {t("This project is closed, and goes on under another id.")}
          </a>
        </Banner>
      ),
      <Card>
        <Facts
          facts={[
            [t("Status"), <Status {...stateOf(project)} />],
            ["URL", <Copyable text={`gitback://${project_id}/${handle}`} />],
            [t("Founder"), project.owner || <Digest hex={project.founder_puddle_pubkey} />],
            [t("Scope"), project.dr_scope],
            [t("Size"), formatBytes(project.size_bytes)],
            [t("Last push"), <Time at={project.last_push_at} />],
          ]}
        />
      </Card>,
      <Card title={t("Members")} flush>
        <Table
          label={t("Members")}
          rows={members}
          columns={[
            {
              head: "Puddle",
              class: "fill",
              cell: ({ name, puddle_pubkey }) =>
                name ? <b>{name}</b> : <Digest hex={puddle_pubkey} />,
            },
            { head: t("Role"), cell: ({ role }) => role },
            { head: t("Status"), cell: (own) => <Status {...standingOf(own)} /> },
            { head: t("Token"), class: "wide", cell: (own) => <Digest hex={own.token_id} /> },
            { head: t("Expires"), class: "wide end", cell: (own) => <Time at={own.expires_at} /> },
          ]}
        />
      </Card>,
      <Card title={t("Copies")} flush>
        <Table
          label={t("Copies")}
          rows={project.envoys}
          columns={[
            { head: t("Host"), cell: ({ hostname }) => <Host name={hostname} /> },
            { head: t("Users"), class: "fill", cell: ({ users }) => users.join(", ") || <None /> },
            { head: t("Status"), cell: (own) => <Status {...copyStateOf(own)} /> },
          ]}
        />
      </Card>,
    ],
  };
}

function stateOf({ superseded_by, diverged_refs, current_copies }: ProjectView): State {
  if (superseded_by) return { label: t("Closed"), tone: "idle" };
  if (current_copies < 2) return { label: t("One copy"), tone: "warn" };
  return diverged_refs > 0
    ? { label: t("Diverged"), tone: "warn" }
    : { label: t("Healthy"), tone: "good" };
}

function standingOf({ status }: RosterMember): State {
  const states: Record<RosterMember["status"], State> = {
    active: { label: t("Active"), tone: "good" },
    expired: { label: t("Expired"), tone: "idle" },
    left: { label: t("Has left"), tone: "idle" },
    revoked: { label: t("Revoked"), tone: "bad" },
  };
  return states[status];
}

function copyStateOf({ status, current }: ProjectView["envoys"][number]): State {
  if (status === "offline") return { label: t("Offline"), tone: "idle" };
  return current ? { label: t("Up to date"), tone: "good" } : { label: t("Behind"), tone: "warn" };
}
