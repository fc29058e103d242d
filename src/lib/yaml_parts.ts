import { type Document, isAlias, isMap, isNode, isScalar, isSeq, parseDocument } from "yaml";
import { type Item, lineOf, type Part } from "./document/syntax.ts";

/** Unquoted, these are not text to a reader of YAML 1.1 or 1.2. */
export const NOT_TEXT =
  /^(|~|null|true|false|yes|no|on|off|[-+]?(\.inf|\.nan|0[xob][\da-f_]+|\.?\d[\d_:]*(\.[\d_]*)?(e[-+]?\d+)?))$/i;

/** Where each value stands in a file that is to be edited. Throws if it is not well formed. */
export function parseYamlParts(text: string): Part | undefined {
  const document = parseDocument(text, { schema: "failsafe", keepSourceTokens: true });
  const [error] = document.errors;
  if (error?.code === "MULTIPLE_DOCS") throw new Error("it holds several YAML documents");
  if (error) throw new Error(`${lineOf(text, error.pos[0])} is not valid YAML`);
  const root = partOf(document.contents, { document, text, after: 0 });
  return root.start === root.end ? undefined : root;
}

interface Context {
  document: Document;
  text: string;
  /** Where a value that is left out would stand. */
  after: number;
}

function partOf(node: unknown, context: Context): Part {
  const { document, text, after } = context;
  const [start = after, rangeEnd = after] = isNode(node) && node.range || [];
  if (!isMap(node) && !isSeq(node)) {
    if (isAlias(node) && !node.resolve(document)) {
      throw new Error(`the alias on ${lineOf(text, start)} would have no anchor`);
    }
    // A block of text takes in the line endings after it.
    const end = start + text.slice(start, rangeEnd).trimEnd().length;
    const span = start === end ? { start: after, end: after } : { start, end };
    return { kind: "scalar", ...span, flow: true, items: [], meaning: meaningOf(node) };
  }

  const tokens = node.srcToken && "items" in node.srcToken ? node.srcToken.items : [];
  const dashes = tokens.flatMap((own) => own.start.filter(({ type }) => type === "seq-item-ind"));
  const items = isMap(node)
    ? node.items.map(({ key, value, srcToken }): Item => {
      const name = partOf(key, context);
      const colon = srcToken?.sep?.find(({ type }) => type === "map-value-ind");
      const afterMark = colon ? colon.offset + 1 : name.end;
      const own = partOf(value, { ...context, after: afterMark });
      return { key: String(key), start: name.start, afterMark, value: own };
    })
    : node.items.map((value, index): Item => {
      const dash = dashes[index]?.offset;
      const afterMark = dash === undefined ? undefined : dash + 1;
      const own = partOf(value, { ...context, after: afterMark ?? after });
      return { key: String(index), start: dash ?? own.start, afterMark, value: own };
    });
  const flow = Boolean(node.flow);
  const end = flow ? rangeEnd : items.at(-1)!.value.end;
  if (!isMap(node)) return { kind: "list", start, end, flow, items };
  return { kind: "map", start, end, flow, items, merged: keysOf(node.get("<<"), document) };
}

/** The keys that the value of a `<<` brings. `seen` ends a loop of aliases. */
function keysOf(source: unknown, document: Document, seen = new Set<unknown>()): string[] {
  const node = isAlias(source) ? source.resolve(document) : source;
  if (seen.has(node)) return [];
  seen.add(node);
  if (isSeq(node)) return node.items.flatMap((own) => keysOf(own, document, seen));
  if (!isMap(node)) return [];
  return [...node.items.map(({ key }) => String(key)), ...keysOf(node.get("<<"), document, seen)];
}

function meaningOf(node: unknown): string {
  if (isAlias(node)) return `*${node.source}`;
  if (!isScalar(node)) return "null";
  const text = String(node.value ?? "");
  if (node.tag) return `${node.tag} ${text}`;
  if (node.type !== "PLAIN" || !NOT_TEXT.test(text)) return JSON.stringify(text);
  return /^(|~|null)$/i.test(text) ? "null" : text;
}
