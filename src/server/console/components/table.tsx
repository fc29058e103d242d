import type { Child } from "hono/jsx";
import { withQuery } from "../links.ts";
import type { Html, Visit } from "../page.ts";
import { t } from "../words.ts";

export interface Column<Row> {
  head: string;
  cell(row: Row): Child;
  /** `wide` is hidden on a phone, `end` is set right, `fill` wraps and takes the spare room. */
  class?: string;
  /** Makes the heading a link that sorts by this column. */
  sort?: { href: string; current: boolean };
  /** For a column of buttons, whose heading only a screen reader needs. */
  unseen?: boolean;
}

interface TableProps<Row> {
  label: string;
  rows: readonly Row[];
  columns: (Column<NoInfer<Row>> | false)[];
  /** Stands in its place when there are no rows. */
  empty?: Html;
}

export function Table<Row>({ label, rows, columns, empty }: TableProps<Row>): Html {
  if (rows.length === 0 && empty) return empty;
  const shown = columns.filter((column) => column !== false);
  return (
    <div class="table" tabindex={0} role="group" aria-label={label}>
      <table>
        <thead>
          <tr>
            {shown.map(({ head, sort, unseen, class: names }) => (
              <th scope="col" class={names} aria-sort={sort?.current ? "other" : undefined}>
                {sort
                  ? <a href={sort.href}>{head}</a>
                  : unseen
                  ? <span class="unseen">{head}</span>
                  : head}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>{shown.map((column) => <td class={column.class}>{column.cell(row)}</td>)}</tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** One page of a list. */
export interface Paging {
  url: URL;
  offset: number;
  limit: number;
}

/** The page that the address asks for. */
export function paging({ url, query }: Visit, limit = 50): Paging {
  const page = Number(/^[1-9]\d{0,6}$/.exec(query("page") ?? "")?.[0] ?? 1);
  return { url, offset: (page - 1) * limit, limit };
}

export function pageOf<T>(items: readonly T[], { offset, limit }: Paging): T[] {
  return items.slice(offset, offset + limit);
}

export function Pager({ url, offset, limit, total }: Paging & { total: number }): Html | null {
  if (total <= limit && offset === 0) return null;
  const [page, last] = [offset / limit + 1, Math.max(1, Math.ceil(total / limit))];
  const to = (wanted: number): string => withQuery(url, { page: wanted > 1 ? wanted : "" });
  const range = { first: offset + 1, last: Math.min(offset + limit, total), total };
  return (
    <Steps
      text={offset < total ? t("{first}–{last} of {total}", range) : ""}
      back={[t("Previous"), page > 1 && to(Math.min(page - 1, last))]}
      on={[t("Next"), page < last && to(page + 1)]}
    />
  );
}

/** For a history that is paged by `before`. `last` is the oldest id shown, if there may be more. */
export function Older({ url, last }: { url: URL; last: string | number | undefined }): Html | null {
  const paged = url.searchParams.has("before");
  return last === undefined && !paged ? null : (
    <Steps
      back={[t("Newest"), paged && withQuery(url, { before: "" })]}
      on={[t("Older"), last !== undefined && withQuery(url, { before: last })]}
    />
  );
}

type Step = [label: string, href: string | false];

function Steps({ text, back, on }: { text?: string; back: Step; on: Step }): Html {
  return (
    <nav class="pager" aria-label={t("Pages")}>
      <span class="muted">{text}</span>
      {[back, on].map(([label, href]) =>
        href
          ? <a class="button small" href={href}>{label}</a>
          : <button type="button" class="small" disabled>{label}</button>
      )}
    </nav>
  );
}
