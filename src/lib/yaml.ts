/** Reads YAML as operators mean it. Only the `yaml*.ts` modules know the library. */
import {
  type Alias,
  isAlias,
  isMap as isMapNode,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  type Pair,
  parseDocument,
  type Scalar,
  type YAMLError,
  type YAMLMap,
} from "yaml";
import { formatBytes, MIB } from "./bytes.ts";
import type { Place, Problem } from "./problems.ts";
import { decodeText } from "./text.ts";
import { isMap, MARK, spelled, type Value, type ValueMap, type ValuePath } from "./values.ts";
import { type Outline, outlineOrdinary } from "./yaml_ordinary.ts";

export const YAML_LIMITS = { bytes: 8 * MIB, nesting: 64, aliases: 1000 } as const;

/** A parsed file that remembers where each value stood. */
export interface YamlFile {
  /** `undefined` when the file could not be parsed, and `null` when it is empty. */
  value: Value | undefined;
  problems: Problem[];
  /** Where the value at `path`, or its key, stands; failing that, its nearest ancestor. */
  placeOf(path: ValuePath, part?: "key" | "value"): Place;
}

const UNQUOTED_TEMPLATE = 'a value that starts with {{ must be quoted: "{{ ... }}"';
/** How many characters may be parsed over again, in all, to get past unquoted templates. */
const REPARSE_BUDGET = 1_000_000;
const BOOLEANS: Record<string, boolean> = {
  true: true,
  yes: true,
  on: true,
  false: false,
  no: false,
  off: false,
};
const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)$/;

/** Parses a YAML file, keeping the spelling of every scalar. `file` names it in problems. */
export function parseYaml(file: string, bytes: Uint8Array): YamlFile {
  if (bytes.length > YAML_LIMITS.bytes) return oversizedYaml(file);
  const text = decodeText(bytes);
  const outline = outlineOrdinary(text);
  if (outline) {
    const placeOf: YamlFile["placeOf"] = (path, part = "value") => {
      const { line, column } = findOutline(outline, path, part);
      return { file, line, column };
    };
    return { value: valueOfOutline(outline), problems: [], placeOf };
  }
  return parseQuoting(file, text, Math.floor(REPARSE_BUDGET / Math.max(text.length, 10_000)));
}

/** What a scalar without quotes means. */
function plainValue(text: string): Value {
  if (/^(|~|null|Null|NULL)$/.test(text)) return null;
  const word = text.toLowerCase();
  if (Object.hasOwn(BOOLEANS, word)) return spelled(text, BOOLEANS[word]!);
  return DECIMAL.test(text) && Number.isFinite(Number(text)) ? spelled(text, Number(text)) : text;
}

function valueOfOutline(own: Outline): Value {
  if (own.kind === "list") return own.items.map(valueOfOutline);
  if (own.kind !== "map") return own.kind === "plain" ? plainValue(own.text) : own.text;
  const map: ValueMap = {};
  own.pairs.forEach(({ value }, key) => map[key] = valueOfOutline(value));
  return map;
}

function findOutline(own: Outline, [key, ...rest]: ValuePath, part: "key" | "value"): Outline {
  if (key === undefined) return own;
  const item = own.kind === "list" ? own.items[Number(key)] : undefined;
  if (item) return findOutline(item, rest, part);
  const pair = own.kind === "map" ? own.pairs.get(String(key)) : undefined;
  if (!pair) return own;
  if (rest.length === 0) return pair[part];
  const found = findOutline(pair.value, rest, part);
  return found === pair.value ? pair.key : found;
}

/** An unquoted `{{` is so common that it is reported and then read as meant, to check the rest. */
function parseQuoting(file: string, text: string, retries: number): YamlFile {
  const parsed = parseText(file, text);
  const fault = parsed.problems.at(-1);
  if (fault?.message !== UNQUOTED_TEMPLATE || retries === 0) return parsed;
  const lines = text.split("\n");
  const [, head, value] = /^( *(?:- +)*(?:[\w.-]+: +)?)(\{[{%].*)$/.exec(lines[fault.line! - 1]!) ??
    [];
  if (value === undefined) return parsed;
  const mended = lines.with(fault.line! - 1, head + JSON.stringify(value)).join("\n");
  const rest = parseQuoting(file, mended, retries - 1);
  return { ...rest, problems: [fault, ...rest.problems] };
}

function parseText(file: string, text: string): YamlFile {
  const lines = new LineCounter();
  // Under the failsafe schema every scalar is a string, so its spelling is still there to read.
  const document = parseDocument(text, {
    schema: "failsafe",
    customTags: [{ tag: "!raw", resolve: (source: string) => source }],
    lineCounter: lines,
    prettyErrors: false,
    uniqueKeys: false,
  });
  const placeAt = (offset: number): Place => {
    const { line, col } = lines.linePos(offset);
    return { file, line, column: col };
  };

  const problems: Problem[] = [];
  const reader = new Reader((node, message) => {
    problems.push({ ...placeAt(node.range?.[0] ?? 0), message });
  });
  let value: Value | undefined;
  // Errors after the first are mostly its echoes.
  const [error] = document.errors;
  if (error) {
    const [offset] = error.pos;
    const pasted = pastingFault(text, text.indexOf("\n", offset));
    const lineText = text.split("\n")[lines.linePos(offset).line - 1] ?? "";
    problems.push({
      ...placeAt(pasted?.offset ?? offset),
      message: pasted?.message ?? explain(error, lineText),
    });
  } else {
    value = reader.document(document.contents);
  }
  return {
    value,
    problems,
    placeOf: (path, part = "value") =>
      placeAt(reader.find(document.contents, path, part)?.range?.[0] ?? 0),
  };
}

/** The outcome for a file past the size limit, for a caller that can tell without reading it. */
export function oversizedYaml(file: string): YamlFile {
  const message = `a YAML file may be at most ${formatBytes(YAML_LIMITS.bytes)}`;
  return { value: undefined, problems: [{ file, message }], placeOf: () => ({ file }) };
}

/** What text pasted from a web page or a chat brings along, at or before the offset `end`. */
function pastingFault(text: string, end: number): { offset: number; message: string } | undefined {
  const found = /^```|^(?: *(?:- )?[\w.-]+:| *-| *)\u00a0/m.exec(
    end < 0 ? text : text.slice(0, end),
  );
  if (!found) return undefined;
  return found[0] === "```"
    ? { offset: found.index, message: "this Markdown fence is not YAML. Remove the line" }
    : {
      offset: found.index + found[0].length - 1,
      message: "this is a no-break space, which YAML does not take for a space. Retype it",
    };
}

function explain(error: YAMLError, line: string): string {
  if (/(:|-)\s+\{[{%]/.test(line) && !/(:|-)\s+["']/.test(line)) return UNQUOTED_TEMPLATE;
  if (error.code === "MULTIPLE_DOCS") return "a file holds one YAML document; remove this ---";
  if (error.code === "RESOURCE_EXHAUSTION") return nestingMessage();
  return `invalid YAML: ${error.message}`;
}

function nestingMessage(): string {
  return `values may be nested at most ${YAML_LIMITS.nesting} deep`;
}

/** Thrown to abandon a file that cannot be read any further. */
class Unreadable extends Error {}

/** Turns the library's nodes into values, resolving aliases and `<<` within the limits. */
class Reader {
  readonly #anchors = new Map<string, Node>();
  readonly #targets = new Map<Alias, Node>();
  #aliases = 0;
  #aliasDepth = 0;

  constructor(private readonly report: (node: Node, message: string) => void) {}

  document(root: unknown): Value | undefined {
    try {
      return this.#read(root, 0);
    } catch (error) {
      if (error instanceof Unreadable) return undefined;
      throw error;
    }
  }

  find(from: unknown, path: ValuePath, part: "key" | "value"): Node | undefined {
    const node = this.#followed(from);
    if (!isNode(node)) return undefined;
    const [key, ...rest] = path;
    if (key === undefined) return node;
    if (isSeq(node)) return this.find(node.items[Number(key)], rest, part) ?? node;
    const pair = this.#pairOf(node, String(key));
    if (!pair || !isNode(pair.key)) return node;
    if (rest.length === 0 && part === "key") return pair.key;
    const found = this.find(pair.value, rest, part);
    return found && (found !== pair.value || rest.length === 0) ? found : pair.key;
  }

  #pairOf(from: unknown, key: string): Pair | undefined {
    const node = this.#followed(from);
    if (isSeq(node)) return node.items.map((item) => this.#pairOf(item, key)).find(Boolean);
    if (!isMapNode(node)) return undefined;
    const named = (name: string): Pair | undefined =>
      node.items.find((pair) => isScalar(pair.key) && pair.key.value === name);
    return named(key) ?? this.#pairOf(named("<<")?.value, key);
  }

  #followed(node: unknown): unknown {
    return isAlias(node) ? this.#targets.get(node) : node;
  }

  #read(node: unknown, depth: number): Value {
    if (!isNode(node)) return null;
    if (depth > YAML_LIMITS.nesting) this.#abandon(node, nestingMessage());
    if (isAlias(node)) return this.#readAlias(node, depth);
    if (node.anchor && this.#aliasDepth === 0) this.#anchors.set(node.anchor, node);
    if (isScalar(node)) return this.#readScalar(node);
    if (node.tag?.startsWith("!")) this.report(node, `${node.tag} cannot tag a list or a map`);
    if (isSeq(node)) return node.items.map((item) => this.#read(item, depth + 1));
    return this.#readMap(node, depth);
  }

  #readAlias(alias: Alias, depth: number): Value {
    if (++this.#aliases > YAML_LIMITS.aliases) {
      this.#abandon(alias, `a file may expand at most ${YAML_LIMITS.aliases} aliases`);
    }
    const target = this.#targets.get(alias) ?? this.#anchors.get(alias.source);
    if (!target) {
      this.#abandon(alias, `*${alias.source} names no anchor. Quote a value that starts with *`);
    }
    this.#targets.set(alias, target);
    this.#aliasDepth++;
    const value = this.#read(target, depth);
    this.#aliasDepth--;
    return value;
  }

  #readScalar(node: Scalar): Value {
    const text = String(node.value ?? "");
    if (node.tag === "!raw") return { [MARK]: "raw", text };
    if (node.tag && node.tag !== "tag:yaml.org,2002:str") {
      this.report(node, `unknown tag ${node.tag}. Quote a value that starts with !`);
    }
    if (node.type !== "PLAIN" || node.tag) return text;
    return plainValue(text);
  }

  #readMap(node: YAMLMap, depth: number): ValueMap {
    const own: ValueMap = {};
    let inherited: ValueMap = {};
    for (const pair of node.items) {
      if (!isScalar(pair.key)) {
        const template = node.flow && isMapNode(pair.key);
        this.#abandon(node, template ? UNQUOTED_TEMPLATE : "a key must be a plain word or text");
      }
      const key = String(pair.key.value ?? "");
      const value = this.#read(pair.value, depth + 1);
      if (key === "<<" && pair.key.type === "PLAIN") {
        for (const source of Array.isArray(value) ? value : [value]) {
          if (isMap(source)) inherited = { ...source, ...inherited };
          else this.report(pair.key, "<< takes a map, or a list of maps");
        }
      } else if (key === MARK || key === "__proto__") {
        this.report(pair.key, `the key "${key}" is reserved`);
      } else if (Object.hasOwn(own, key)) {
        this.report(pair.key, `duplicate key "${key}"`);
      } else {
        own[key] = value;
      }
    }
    return { ...inherited, ...own };
  }

  #abandon(node: Node, message: string): never {
    this.report(node, message);
    throw new Unreadable();
  }
}
