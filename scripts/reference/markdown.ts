/** The top of a page that `deno task generate` writes. */
export function generatedPage(title: string, ...sections: string[]): string {
  const notice = "<!-- Written by `deno task generate`. Change the schemas, not this page. -->";
  return [`# ${title}`, notice, ...sections].join("\n\n") + "\n";
}

export function table(heading: string[], rows: string[][]): string {
  return [heading, heading.map(() => "---"), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`)
    .join("\n");
}

export function code(text: string | undefined): string {
  return text === undefined ? "" : `\`${text}\``;
}
