/** A stacks tree as a git commit, and back, byte for byte. */
import * as fs from "node:fs";
import { join } from "node:path";
import { z } from "zod/v4";
import { sha256Hex, time } from "../../../../contract/fields.ts";
import { oneLine } from "../../../../lib/text.ts";
import { unpackTree } from "../../../../policy/tree/archive.ts";
import { streamOf, type TreeFiles } from "../../../../policy/tree/files.ts";
import { readTreeFolder } from "../../../../policy/tree/folder.ts";
import type { BareRepository } from "../../../../swarm/gitback/bare_repository.ts";

/** The body of a commit's message. */
const note = z.object({
  kind: z.enum(["publish", "rollback"]),
  bolt_id: z.string(),
  actor: z.string(),
  origin: z.string(),
  created_at: time,
  digest: sha256Hex,
  allow_unmatched: z.boolean(),
});
export type Note = z.output<typeof note>;

/** Git would drop names that Windows reads as `.git`, and obey a `.gitattributes` among the files. */
const AS_NAMED = ["-c", "core.protectNTFS=false", "-c", "core.protectHFS=false"];
const UNTOUCHED = "* -text -ident -filter -working-tree-encoding -export-ignore -export-subst\n";

export class Commits {
  readonly #scratch: string;

  constructor(private readonly git: BareRepository) {
    this.#scratch = join(git.path, "..", "scratch");
    fs.rmSync(this.#scratch, { recursive: true, force: true });
    fs.mkdirSync(this.#scratch, { mode: 0o700 });
    fs.mkdirSync(join(git.path, "info"), { recursive: true });
    fs.writeFileSync(join(git.path, "info", "attributes"), UNTOUCHED);
  }

  /** A path at which nothing is yet, and nothing is left. */
  scratch(): { path: string } & AsyncDisposable {
    const path = join(this.#scratch, crypto.randomUUID());
    return {
      path,
      [Symbol.asyncDispose]: () => fs.promises.rm(path, { recursive: true, force: true }),
    };
  }

  /** Gives the id of the tree. Only one call may be under way. */
  async writeTree(files: TreeFiles): Promise<string> {
    await using folder = this.scratch();
    await Deno.mkdir(folder.path);
    const copies: string[] = [];
    for (const file of files.values()) {
      copies.push(join(folder.path, String(copies.length)));
      await Deno.writeFile(copies.at(-1)!, ReadableStream.from(streamOf(file)));
    }
    const hash = ["hash-object", "-w", "--no-filters", "--stdin-paths"];
    const { lines: blobs } = await this.git.run(hash, { lines: copies.map(quoted) });
    const entries = [...files.keys()].map((path, at) => `100644 ${blobs[at]}\t${quoted(path)}`);
    await this.git.run(["read-tree", "--empty"]);
    await this.git.run([...AS_NAMED, "update-index", "--index-info"], { lines: entries });
    return (await this.git.run(["write-tree"])).lines[0]!;
  }

  async commit(
    tree: string,
    { parents, subject, about }: { parents: string[]; subject: string; about: Note },
  ): Promise<string> {
    const author = ["-c", "user.name=Muster", "-c", `user.email=muster@${about.bolt_id}`];
    const args = [...author, "commit-tree", tree, ...parents.flatMap((own) => ["-p", own])];
    const lines = [oneLine(subject, 200), "", JSON.stringify(about)];
    return (await this.git.run(args, { lines })).lines[0]!;
  }

  async noteOf(commit: string): Promise<Note> {
    const { lines } = await this.git.run(["log", "-1", "--format=%b", commit]);
    return note.parse(JSON.parse(lines.join("")));
  }

  async treeOf(commit: string): Promise<string | undefined> {
    return (await this.git.resolve([`${commit}^{tree}`]))[0];
  }

  async differences(a: string, b: string): Promise<string[]> {
    const args = ["-c", "core.quotePath=false", "diff-tree", "-r", "--name-only", a, b];
    return (await this.git.run(args)).lines;
  }

  /** Writes a commit's tree as a tar archive. */
  async archive(commit: string, path: string): Promise<void> {
    await this.git.run([...AS_NAMED, "archive", "--format=tar", "-o", path, `${commit}^{tree}`]);
  }

  /** Does something with a commit's files, which are removed afterwards. */
  async withFiles<T>(commit: string, use: (files: TreeFiles) => Promise<T>): Promise<T> {
    await using archive = this.scratch();
    await using folder = this.scratch();
    await this.archive(commit, archive.path);
    await unpackTree(fs.createReadStream(archive.path), folder.path);
    return await use(readTreeFolder(folder.path));
  }
}

/** As git reads a name that may hold anything. */
function quoted(path: string): string {
  const octal = (char: string): string => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`;
  return `"${path.replace(/["\\\n\r\t]/g, octal)}"`;
}
