import { formatBytes, MIB } from "../../lib/bytes.ts";
import { didYouMean } from "../../lib/suggest.ts";
import { decodeText } from "../../lib/text.ts";
import { scalarText } from "../../lib/values.ts";
import type { Content } from "../policy.ts";
import { containsMarkup } from "../template/markup.ts";
import { digestOf, readWhole, type TreeFile, type TreeFiles } from "./files.ts";
import type { Located } from "./findings.ts";
import { checkTemplateFile, type VarUse } from "./markup_checks.ts";

const TEMPLATE_LIMIT_BYTES = 16 * MIB;

interface Template {
  name: string;
  text: string;
  varUses: VarUse[];
}

/** Finds what resources name under `templates/` and `files/`. Each is read and checked once. */
export class Assets {
  readonly #templates = new Map<string, Template>();

  constructor(private readonly files: TreeFiles) {}

  async template(reference: Located): Promise<Template | undefined> {
    const found = this.#find("templates", reference);
    if (!found) return undefined;
    const { name, file } = found;
    if (file.size > TEMPLATE_LIMIT_BYTES) {
      reference.problem(`a template may be at most ${formatBytes(TEMPLATE_LIMIT_BYTES)}`);
      return undefined;
    }
    if (!this.#templates.has(name)) {
      const text = decodeText(readWhole(file));
      const varUses = await checkTemplateFile(reference.findings, `templates/${name}`, text);
      this.#templates.set(name, { name, text, varUses });
    }
    return this.#templates.get(name);
  }

  async source(reference: Located): Promise<{ name: string; content: Content } | undefined> {
    const found = this.#find("files", reference);
    if (!found) return undefined;
    return {
      name: found.name,
      content: { sha256: await digestOf(found.file), size: found.file.size },
    };
  }

  #find(folder: string, reference: Located): { name: string; file: TreeFile } | undefined {
    const name = scalarText(reference.value);
    if (!name) return undefined; // The type's schema reports this.
    if (containsMarkup(reference.value)) {
      reference.problem(
        `a path under ${folder}/ must be written out, since it decides what is sent`,
      );
      return undefined;
    }
    const file = this.files.get(`${folder}/${name.replaceAll("\\", "/").replace(/^\.\//, "")}`);
    if (file) return { name, file };
    const known = [...this.files.keys()]
      .filter((path) => path.startsWith(`${folder}/`))
      .map((path) => path.slice(folder.length + 1));
    reference.problem(`there is no "${name}" under ${folder}/${didYouMean(name, known)}`);
  }
}
