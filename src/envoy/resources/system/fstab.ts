import { editFile, readEditable } from "../edit/edit_file.ts";
import type { Change, Host } from "../provider.ts";
import { fieldsOf, lineOfFields } from "./mount_table.ts";

export const FSTAB = "/etc/fstab";

type IsOurs = (fields: string[]) => boolean;

const isEntry = (text: string, isOurs: IsOurs): boolean =>
  !/^\s*(#|$)/.test(text) && isOurs(fieldsOf(text));

/** The fields of our line, if there is one. */
export function fstabEntry(isOurs: IsOurs, { folders }: Host): string[] | undefined {
  const text = new TextDecoder().decode(readEditable(FSTAB, folders.find(FSTAB)));
  const line = text.split("\n").find((own) => isEntry(own, isOurs));
  return line === undefined ? undefined : fieldsOf(line);
}

/** Gives our line these six fields, or removes it. One that says the same keeps its spacing. */
export function checkFstab(
  isOurs: IsOurs,
  fields: string[] | undefined,
  host: Host,
): Promise<Change | undefined> {
  const target = { path: FSTAB, state: fields ? "present" : "absent", create: true } as const;
  return editFile(target, host, (lines) => {
    const found = lines.find((text) => isEntry(text, isOurs));
    const [first, ...repeats] = found;
    if (!fields) return lines.remove(found);
    if (first === undefined) return lines.insert([lineOfFields(fields)], {});
    const has = fieldsOf(lines.texts[first]!);
    if (fields.some((field, at) => field !== (has[at] ?? "0"))) {
      lines.splice(first, 1, [lineOfFields(fields)]);
    }
    lines.remove(repeats);
  });
}
