/** What the pages of the swarm's subsystems share. */
import {
  Badge,
  Card,
  type Child,
  Copyable,
  Dialog,
  Empty,
  type Html,
  pageOf,
  Pager,
  paging,
  PostButton,
  t,
  Table,
  type Visit,
} from "../../../console/mod.ts";

type ListingProps<Row> = Parameters<typeof Table<Row>>[0] & { visit: Visit };

/** A card with the page of all the rows that the visit asks for. */
export function Listing<Row>({ visit, rows, ...table }: ListingProps<Row>): Html {
  const page = paging(visit);
  return (
    <Card flush>
      <Table {...table} rows={pageOf(rows, page)} />
      <Pager {...page} total={rows.length} />
    </Card>
  );
}

/** For an empty list: the command that makes its first row. */
export function FirstStep(
  { command, ...empty }: { icon: string; title: string; command: string },
): Html {
  return (
    <Empty {...empty}>
      <Copyable text={command} />
    </Empty>
  );
}

/** An artifact or a topic, which an admin may block. `href` is its page. */
interface Blockable {
  name: string;
  href: string;
  blocked: boolean;
}

export function BlockableName({ name, href, blocked }: Blockable): Html {
  return (
    <span class="row">
      <a href={href}>
        <b>{name}</b>
      </a>
      {blocked && <Badge tone="bad">{t("Blocked")}</Badge>}
    </span>
  );
}

/** Blocks or unblocks. The children are shown before a block. */
export function Moderate({ name, href, blocked, children }: Blockable & { children: Child }): Html {
  if (blocked) return <PostButton label={t("Unblock")} action={`${href}/unblock`} />;
  const [label, title] = [t("Block"), t("Block {name}?", { name })];
  return (
    <Dialog label={label} danger title={title} action={`${href}/block`} submit={label}>
      {children}
    </Dialog>
  );
}

/** The start of a key or a digest. */
export function Digest({ hex }: { hex: string }): Html {
  return <span class="mono muted" title={hex}>{hex.slice(0, 12)}</span>;
}
