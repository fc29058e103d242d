import folder from "lucide-static/icons/folder.svg" with { type: "text" };
import layers from "lucide-static/icons/layers.svg" with { type: "text" };
import target from "lucide-static/icons/crosshair.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { TreeNode } from "../../../../contract/config_trace.ts";
import {
  Badge,
  Card,
  Chips,
  Copyable,
  Empty,
  type Html,
  Icon,
  type Page,
  pageOf,
  Pager,
  paging,
  t,
  Table,
  withQuery,
} from "../../../console/mod.ts";
import { configView } from "./frame.tsx";
import { crateHref, Crates } from "./marks.tsx";

type Row = TreeNode & { depth: number };

export const treePage: Page = {
  path: "/config",
  needs: api.configTree,
  nav: { group: "change", order: 10, label: () => t("Configuration"), icon: layers },
  show: (visit) =>
    configView(visit, async ({ files }) => {
      if (files === 0) {
        return (
          <Card>
            <NothingPublished />
          </Card>
        );
      }
      const [rows, page] = [flattened(await visit.api.configTree(), 0), paging(visit, 200)];
      return (
        <>
          <Card flush>
            <Table
              label={t("Tree")}
              rows={pageOf(rows, page)}
              columns={[
                { head: t("Folder or match"), cell: (row) => <Name {...row} /> },
                {
                  head: t("Environment"),
                  class: "wide",
                  cell: ({ environment }) => environment && <Badge>{environment}</Badge>,
                },
                {
                  head: t("Roles"),
                  class: "wide",
                  cell: ({ roles }) => roles.length > 0 && <Chips names={roles} />,
                },
                { head: t("Configcrates"), class: "fill", cell: (row) => <Given {...row} /> },
                { head: t("File"), class: "wide mono muted", cell: ({ file }) => file },
              ]}
            />
            <Pager {...page} total={rows.length} />
          </Card>
          <small>
            {t(
              "A host gets the first block that matches its name. A dashed configcrate is inherited, or comes with a role or an environment.",
            )}
          </small>
        </>
      );
    }),
};

export function NothingPublished(): Html {
  return (
    <Empty
      icon={layers}
      title={t("Nothing is published yet")}
      text={t("Edit the tree in stacks/, then publish it:")}
    >
      <Copyable text="muster config publish" />
    </Empty>
  );
}

function flattened(node: TreeNode, depth: number): Row[] {
  return [{ ...node, depth }, ...node.children.flatMap((child) => flattened(child, depth + 1))];
}

function Name({ match, dir, depth }: Row): Html {
  const q = match.includes(",") && !match.includes("{") ? `{${match}}` : match;
  return (
    <span class="row">
      {Array.from({ length: depth }, () => <i class="indent" />)}
      <span class="row muted">
        <Icon svg={match ? target : folder} />
      </span>
      {match
        ? <a class="name" href={withQuery("/envoys", { q })}>{match}</a>
        : <b>{dir.split("/").at(-1)}</b>}
    </span>
  );
}

/** Its own stand out from those that it inherits or has from a role. */
function Given({ configcrates, total, excluded, match }: Row): Html {
  if (!match) return <Crates names={configcrates} />;
  return (
    <span class="chips">
      {total.map((name) => (
        <a class={configcrates.includes(name) ? "chip" : "chip inherited"} href={crateHref(name)}>
          {name}
        </a>
      ))}
      {excluded.map((name) => <del class="chip inherited" title={t("Excluded")}>{name}</del>)}
    </span>
  );
}
