/** Text from hosts and files, shown exactly. */
import copy from "lucide-static/icons/copy.svg" with { type: "text" };
import { clip, printable } from "../../../lib/text.ts";
import type { Html } from "../page.ts";
import { plural, t } from "../words.ts";
import { Icon } from "./marks.tsx";

const MOST_DIFF_LINES = 3000;
const LONGEST_LINE = 2000;

/** Output, with its colours dropped and any other control character spelt out. */
export function Output(
  { text, tone, whole }: { text: string; tone?: "bad"; whole?: boolean },
): Html {
  // deno-lint-ignore no-control-regex
  const plain = text.replace(/\x1b\[[\d;]*[mK]/g, "").replaceAll("\r\n", "\n");
  return (
    <pre
      class={["output", tone, whole && "whole"].filter(Boolean).join(" ")}
      tabindex={0}
    ><code>{printable(plain.replace(/\n$/, ""))}</code></pre>
  );
}

/** Something to paste elsewhere. */
export function Copyable({ text }: { text: string }): Html {
  return (
    <div class="copyable">
      <pre><code>{text}</code></pre>
      <button type="button" class="small" data-copies={t("Copied")}>
        <Icon svg={copy} />
        <span>{t("Copy")}</span>
      </button>
    </div>
  );
}

/** Any value of JSON, on one line and cut to a length. Text has no quotes. */
export function valueText(value: unknown, most = 500): string {
  const one = (own: unknown): string => typeof own === "string" ? own : JSON.stringify(own) ?? "";
  return printable(clip(Array.isArray(value) ? value.map(one).join(", ") : one(value), most));
}

/** A unified diff, of one file or many. */
export function Diff({ text }: { text: string }): Html {
  const lines = text.replace(/\n$/, "").split("\n");
  const rest = lines.length - MOST_DIFF_LINES;
  return (
    <div class="diff" tabindex={0}>
      <pre>{[...diffLines(lines.slice(0, MOST_DIFF_LINES))]}</pre>
      {rest > 0 && (
        <p class="muted">
          {plural(rest, ["{n} more line is not shown.", "{n} more lines are not shown."])}
        </p>
      )}
    </div>
  );
}

function* diffLines(lines: string[]): Generator<Html> {
  // A removed line can look like a file's heading, so each hunk's length is counted down.
  let left = 0;
  for (const [at, line] of lines.entries()) {
    const text = printable(clip(line.replace(/\r$/, ""), LONGEST_LINE));
    const hunk = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(line);
    if (hunk) {
      left = Number(hunk[1] ?? 1) + Number(hunk[2] ?? 1);
      yield <span class="hunk">{text}</span>;
    } else if (left <= 0 && line.startsWith("--- ") && lines[at + 1]?.startsWith("+++ ")) {
      const name = lines[at + 1] === "+++ /dev/null" ? line : lines[at + 1]!;
      yield <b>{printable(clip(name.slice(4).replace(/^[ab]\//, ""), LONGEST_LINE))}</b>;
    } else if (left > 0 || !line.startsWith("+++ ")) {
      const sign = line[0];
      left -= sign === " " ? 2 : sign === "\\" ? 0 : 1;
      yield sign === "+"
        ? <ins>{text}</ins>
        : sign === "-"
        ? <del>{text}</del>
        : <span>{text || " "}</span>;
    }
  }
}
