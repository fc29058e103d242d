/** Unpacks with the host's own programs, in a folder that nobody else can reach. */
import { Buffer } from "node:buffer";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { sha256 } from "../../../lib/digest.ts";
import { MINUTE } from "../../../lib/duration.ts";
import { compareText } from "../../../lib/text.ts";
import type { Host } from "../provider.ts";
import { Programs } from "../system/programs.ts";

/** Something unpacked, under the name that it is to have. */
export interface Staged {
  name: string;
  at: string;
  stats: fs.Stats;
}

export class Staging implements AsyncDisposable {
  readonly #folder: string;

  /** As near to `destination` as is safe, so that files can usually be moved and not copied. */
  constructor(destination: string, private readonly host: Host) {
    // The same name each time, so that what a crash left behind is cleared away.
    const name = `.muster-unpacking-${sha256(host.around.id).slice(0, 12)}`;
    let folder = destination;
    while (!host.folders.isOurs(join(folder, name)) && folder !== "/") folder = dirname(folder);
    this.#folder = join(host.folders.realFolder(folder)!, name);
    fs.rmSync(this.#folder, { recursive: true, force: true });
    fs.mkdirSync(this.#folder, 0o700);
  }

  /** Gives what the archive holds, each folder before its contents. */
  async unpack(content: AsyncIterable<Uint8Array>, strip: number): Promise<Staged[]> {
    const [file, tree] = [join(this.#folder, "archive"), join(this.#folder, "tree")];
    await fs.promises.writeFile(file, content);
    fs.mkdirSync(tree);
    const command = isZip(file)
      ? ["unzip", "-qo", file, "-d", tree]
      : ["tar", "-x", "-p", "--no-same-owner", "-f", file, "-C", tree];
    await Programs.of(this.host).run(command, { timeoutMs: 30 * MINUTE });
    const staged = [...listed(tree, [])].filter(({ names }) => names.length > strip)
      .map(({ names, ...rest }) => ({ name: names.slice(strip).join("/"), ...rest }));
    if (staged.length > 0) return staged;
    throw new Error(`the archive holds nothing${strip > 0 ? " below strip_components" : ""}`);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return Deno.remove(this.#folder, { recursive: true });
  }
}

function isZip(path: string): boolean {
  using file = Deno.openSync(path);
  const head = Buffer.alloc(4);
  file.readSync(head);
  return head.toString("latin1") === "PK\x03\x04";
}

function* listed(
  folder: string,
  above: string[],
): Generator<{ names: string[]; at: string; stats: fs.Stats }> {
  for (const name of fs.readdirSync(folder).sort(compareText)) {
    const [at, names] = [join(folder, name), [...above, name]];
    const stats = fs.lstatSync(at);
    if (!stats.isFile() && !stats.isDirectory() && !stats.isSymbolicLink()) {
      throw new Error(`the archive holds a special file, ${names.join("/")}, and is not used`);
    }
    yield { names, at, stats };
    if (!stats.isDirectory()) continue;
    // What is in a read-only folder could not be moved out of it.
    fs.chmodSync(at, 0o700);
    yield* listed(at, names);
  }
}
