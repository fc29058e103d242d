import { unlessMissing } from "../../../lib/errors.ts";

export interface Mounted {
  path: string;
  device: string;
  fstype: string;
  options: string[];
}

/** What is mounted, oldest first. Outside Linux it is empty. */
export function mountTable(): Mounted[] {
  const text = unlessMissing(() => Deno.readTextFileSync("/proc/self/mounts")) ?? "";
  return text.split("\n").filter(Boolean).map((line) => {
    const [device = "", path = "", fstype = "", options = ""] = fieldsOf(line);
    return { path, device, fstype, options: options.split(",") };
  });
}

/** The fields of a line of `fstab`, or of the kernel's tables, which write a space as `\040`. */
export function fieldsOf(line: string): string[] {
  return line.trim().split(/\s+/).map((field) =>
    field.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(parseInt(octal, 8)))
  );
}

export function lineOfFields(fields: readonly string[]): string {
  const escape = (found: string): string => `\\${found.charCodeAt(0).toString(8).padStart(3, "0")}`;
  return fields.map((field) => field.replace(/[ \t\\#]/g, escape)).join(" ");
}
