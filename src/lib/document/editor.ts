import { isDeepStrictEqual } from "node:util";
import { isMap, type Value } from "../values.ts";
import { type Part, splice, type Spot, type Syntax } from "./syntax.ts";

type Path = readonly string[];
/** What a part means, apart from how it is laid out. */
type Meaning = string | Meaning[] | Map<string, Meaning>;

/** Sets the value at a path, or removes it when `value` is `undefined`. Gives the new text. */
export function editDocument(
  syntax: Syntax,
  text: string,
  { path, value }: { path: Path; value: Value | undefined },
): string {
  const editor = new Editor(syntax, text);
  const before = editor.meaning;
  if (value === undefined) editor.remove(path);
  else editor.set(path, value);
  if (editor.text === text) return text;
  // The new text is read back, so that a layout which we misjudged can never damage a file.
  const wanted = value === undefined ? undefined : editor.meaningOf(value);
  if (isDeepStrictEqual(editor.meaning, changed(before, path, wanted))) return editor.text;
  throw new Error(`${path.join(".")} is written in a way that cannot be edited safely`);
}

class Editor {
  #root: Part | undefined;

  constructor(private readonly syntax: Syntax, public text: string) {
    this.#root = syntax.parse(text);
  }

  get meaning(): Meaning {
    return this.#root ? meaningOf(this.#root) : new Map();
  }

  meaningOf(value: Value): Meaning {
    return meaningOf(this.syntax.parse(this.syntax.write({ value }))!.items[0]!.value);
  }

  set(path: Path, value: Value): void {
    const { syntax, text } = this;
    if (!this.#root) {
      const gap = text === "" || text.endsWith("\n") ? "" : "\n";
      const document = gap + syntax.write(nested(path, value));
      return this.#take(splice(text, [text.length, text.length], document));
    }
    const spots = this.#follow(path);
    const spot = spots.at(-1);
    const reached = spot?.item.value ?? this.#root;
    const [key, ...rest] = path.slice(spots.length);
    if (key === undefined) return this.#reconcile(path, spot!, value);
    // A key of the map's own would hide all else that the merged one holds.
    if (rest.length > 0) refuseMerged(reached, key);
    if (reached.kind === "map") {
      return this.#take(syntax.append(text, reached, { key, value: nested(rest, value) }));
    }
    if (spot && reached.meaning === "null") {
      return this.#take(syntax.replace(text, spot, nested([key, ...rest], value)));
    }
    const where = path.slice(0, spots.length).join(".") || "the document";
    throw new Error(`${where} ${reached.kind === "list" ? `has no item ${key}` : "is not a map"}`);
  }

  remove(path: Path): void {
    const spots = this.#follow(path);
    const holders = [this.#root, ...spots.map(({ item }) => item.value)];
    const depth = Math.min(spots.length, path.length - 1);
    refuseMerged(holders[depth], path[depth]!);
    if (spots.length < path.length) {
      if (holders[depth]?.meaning?.startsWith("*")) {
        throw new Error(`${path.slice(0, depth).join(".")} is an alias`);
      }
      return;
    }
    if (spots.at(-1)!.parent.kind === "list") {
      throw new Error("an item of a list cannot be absent, since the next would take its place");
    }
    this.#drop(path);
  }

  /** Changes only what differs inside a map or a list, so that the rest keeps its comments. */
  #reconcile(path: Path, spot: Spot, value: Value): void {
    const old = spot.item.value;
    if (isDeepStrictEqual(meaningOf(old), this.meaningOf(value))) return;
    const kind = isMap(value) ? "map" : Array.isArray(value) ? "list" : "scalar";
    if (kind !== old.kind || old.items.length === 0) {
      return this.#take(this.syntax.replace(this.text, spot, value));
    }
    for (const [key, own] of Object.entries(value!)) {
      if (kind === "map" || Number(key) < old.items.length) this.set([...path, key], own);
      else {
        const list = this.#follow(path).at(-1)!.item.value;
        this.#take(this.syntax.append(this.text, list, { value: own }));
      }
    }
    for (const { key } of old.items.toReversed()) {
      if (!Object.hasOwn(Object(value), key)) this.#drop([...path, key]);
    }
  }

  #drop(path: Path): void {
    const [spot, holder] = this.#follow(path).toReversed();
    const { flow, items, kind } = spot!.parent;
    // With nothing indented under it, the key above would mean null.
    if (holder && !flow && items.length === 1) {
      this.#take(this.syntax.replace(this.text, holder, kind === "map" ? {} : []));
    } else this.#take(this.syntax.remove(this.text, spot!));
  }

  /** The items along a path, as far as it goes. */
  #follow(path: Path): Spot[] {
    const spots: Spot[] = [];
    let parent = this.#root;
    for (const key of path) {
      const [item, repeat] = parent?.items.filter((own) => own.key === key) ?? [];
      if (repeat) throw new Error(`the key "${key}" is there twice`);
      if (!item) break;
      spots.push({ parent: parent!, item });
      parent = item.value;
    }
    return spots;
  }

  #take(text: string): void {
    this.#root = this.syntax.parse(this.text = text);
  }
}

function refuseMerged(map: Part | undefined, key: string): void {
  if (map?.merged?.includes(key)) throw new Error(`"${key}" comes from another map, through <<`);
}

function nested(path: Path, value: Value): Value {
  return path.reduceRight((inner: Value, key) => ({ [key]: inner }), value);
}

function meaningOf({ kind, items, meaning }: Part): Meaning {
  if (kind === "map") return new Map(items.map(({ key, value }) => [key, meaningOf(value)]));
  return kind === "list" ? items.map(({ value }) => meaningOf(value)) : meaning!;
}

function changed(
  whole: Meaning | undefined,
  [key, ...rest]: Path,
  value: Meaning | undefined,
): Meaning | undefined {
  if (key === undefined) return value;
  if (Array.isArray(whole)) return whole.with(+key, changed(whole[+key], rest, value)!);
  const map = new Map(whole instanceof Map ? whole : []);
  const inner = changed(map.get(key), rest, value);
  if (inner === undefined) map.delete(key);
  else map.set(key, inner);
  return map;
}
