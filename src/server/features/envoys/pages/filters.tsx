import { CONVERGENCE } from "../../../../contract/envoys.ts";
import { type StatusCounts } from "../../../../contract/overview.ts";
import {
  convergence,
  Filters,
  Hidden,
  type Html,
  Input,
  number,
  Segments,
  Select,
  t,
  type Visit,
  withQuery,
} from "../../../console/mod.ts";

export function Search({ visit: { query }, tags }: { visit: Visit; tags: string[] }): Html {
  const conditions = {
    problem: t("Problem"),
    drifting: t("Drifting"),
    maintenance: t("Maintenance"),
    paused: t("Paused"),
    expiring: t("Certificate expiring"),
    revoked: t("Revoked"),
  };
  const offered = [...new Set([...tags.slice(0, 500), query("tag") ?? []].flat())];
  return (
    <Filters submit={t("Search")}>
      <Hidden values={{ status: query("status"), sort: query("sort") }} />
      <Input label={t("Name, address or tag")} name="q" value={query("q")} placeholder="web-*" />
      <Input
        label={t("Trait")}
        name="where"
        value={query("where")}
        placeholder="os.family=debian"
      />
      <Select
        label={t("Tag")}
        name="tag"
        value={query("tag")}
        options={[["", t("Any")], ...offered.map((tag) => [tag, tag] as const)]}
      />
      <Select
        label={t("Condition")}
        name="condition"
        value={query("condition")}
        options={[["", t("Any")], ...Object.entries(conditions)]}
      />
    </Filters>
  );
}

export function Statuses(
  { visit: { url, query }, counts }: { visit: Visit; counts: StatusCounts },
): Html {
  const all = Object.values(counts).reduce((sum, amount) => sum + amount);
  const links = [undefined, ...CONVERGENCE].map((status) => ({
    label: `${status ? convergence(status).label : t("All")} · ${
      number(status ? counts[status] : all)
    }`,
    href: withQuery(url, { status, page: "" }),
    current: status === query("status"),
  }));
  return <Segments label={t("Status")} links={links} />;
}
