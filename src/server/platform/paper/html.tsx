import { hash } from "node:crypto";
import { raw } from "hono/html";
import type { JSX } from "hono/jsx/jsx-runtime";
import { slicer } from "../../../lib/timers.ts";
import { type Block, type Cell, INKS, type Paper } from "./paper.ts";
import base from "./paper.css" with { type: "text" };

const STYLES = base +
  Object.entries(INKS).map(([name, colour]) => `.${name}{color:${colour}}`).join("");

/** It allows the page's own styles, and nothing else. */
export function paperPolicy(): string {
  return `default-src 'none'; style-src 'sha256-${hash("sha256", STYLES, "base64")}'`;
}

/** One page that needs no other file. */
export async function paperHtml({ title, subtitle, footer, blocks }: Paper): Promise<string> {
  const [pause, parts] = [slicer(), [] as string[]];
  for (const block of blocks) {
    const rows: string[] = [];
    for (const row of block.kind === "table" ? block.rows : []) {
      rows.push(String(<tr>{row.map(drawCell)}</tr>));
      await pause();
    }
    parts.push(String(draw(block, rows.join(""))));
    await pause();
  }
  return "<!doctype html>" + (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="content-security-policy" content={paperPolicy()} />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{title}</title>
        <style>{raw(STYLES)}</style>
      </head>
      <body class="plain">
        <main>
          <h1>{title}</h1>
          <p class="muted">{subtitle}</p>
          {raw(parts.join("\n"))}
        </main>
        <footer class="muted">{footer}</footer>
      </body>
    </html>
  );
}

/** A table's `rows` come drawn, since there may be thousands. */
function draw(block: Block, rows: string): JSX.Element {
  switch (block.kind) {
    case "heading":
      return <h2>{block.text}</h2>;
    case "text":
      return <p class={block.ink}>{block.text}</p>;
    case "facts":
      return (
        <table>
          {block.facts.map(([label, value]) => (
            <tr>
              <th scope="row" class="muted" width="25%">{label}</th>
              <td>{value}</td>
            </tr>
          ))}
        </table>
      );
    case "bar": {
      const total = block.parts.reduce((sum, { size }) => sum + size, 0);
      let end = 0;
      return (
        <>
          <svg viewBox={`0 0 ${total || 1} 1`} preserveAspectRatio="none" aria-hidden="true">
            {block.parts.map(({ size, ink }) => (
              <rect class={ink} x={(end += size) - size} width={size} height="1" />
            ))}
          </svg>
          <p class="legend">
            {block.parts.map(({ label, size, ink }) => <b class={ink}>{label}: {size}</b>)}
          </p>
        </>
      );
    }
    case "table":
      return (
        <table>
          <thead>
            <tr>
              {block.columns.map(([head, width]) => (
                <th scope="col" class="muted" width={`${width}%`}>{head}</th>
              ))}
            </tr>
          </thead>
          <tbody>{raw(rows)}</tbody>
        </table>
      );
  }
}

function drawCell(cell: Cell): JSX.Element {
  return <td>{typeof cell === "string" ? cell : <b class={cell.ink}>{cell.text}</b>}</td>;
}
