import { line } from "../../policy/resources/line.ts";
import { editFile } from "./edit/edit_file.ts";
import { provider } from "./provider.ts";

export const lineProvider = provider(line, {
  watches: ({ path }) => [path],

  check: (attributes, host) =>
    editFile(attributes, host, (lines) => {
      const { line: wanted, match, state } = attributes;
      const pattern = match === undefined ? undefined : new RegExp(match);
      const found = lines.find((text) => text === wanted || (pattern?.test(text) ?? false));
      if (state === "absent") return lines.remove(found);
      if (wanted === undefined) throw new Error('"line" is required');
      if (found.length === 0) return lines.insert([wanted], attributes);
      if (!pattern) return;
      lines.splice(found[0]!, 1, [wanted]);
      lines.remove(found.slice(1));
    }),
});
