/** A file's `stream_edit`: its content, piped through scripts that the server's settings allow. */
import { Buffer } from "node:buffer";
import { basename, dirname, join, sep } from "node:path";
import { DEFAULT_STREAM_EDIT } from "../../contract/stream_edit.ts";
import { formatBytes, MIB } from "../../lib/bytes.ts";
import { readWhole, type TreeFile } from "../../policy/tree/files.ts";
import { readEditable } from "./edit/edit_file.ts";
import { bytesContent } from "./fs/content.ts";
import type { Host } from "./provider.ts";
import { runScript, trustedScript } from "./system/scripts.ts";

const LIMIT_BYTES = 16 * MIB;

/** What a file should hold. Without `declared` content, the scripts get what it holds now. */
export async function streamEdit(
  { path, scripts, declared }: { path: string; scripts: string[]; declared: TreeFile | undefined },
  host: Host,
): Promise<TreeFile> {
  const { enabled, allowedPaths, timeoutMs } = host.facilities.streamEdit ?? DEFAULT_STREAM_EDIT;
  if (!enabled) throw new Error("stream edits are turned off (stream_edit.enabled)");
  const allowed = allowedPaths.map((own) => host.folders.realFolder(own) ?? own);
  for (const script of scripts) {
    const real = realOf(script, host);
    const fits = (own: string): boolean => real === own || real.startsWith(join(own, sep));
    if (allowed.length > 0 && !allowed.some(fits)) {
      throw new Error(
        `${script} is not under ${allowedPaths.join(" or ")} (stream_edit.allowed_paths)`,
      );
    }
  }
  const programs = scripts.map((script) => trustedScript(script, host));
  const pipe = async (content: Uint8Array): Promise<Uint8Array> => {
    for (const program of programs) content = await through(program, content);
    return content;
  };
  const through = async (program: string, input: Uint8Array): Promise<Uint8Array> => {
    const env = { MUSTER_FILE: path };
    const output = await runScript([program], host, {
      input,
      env,
      timeoutMs,
      mostBytes: LIMIT_BYTES,
    });
    if (output.length > 0 || input.length === 0) return output;
    throw new Error(`${program} printed nothing, so ${path} is left alone`);
  };

  if (declared) {
    if (declared.size <= LIMIT_BYTES) return bytesContent(await pipe(readWhole(declared)));
    throw new Error(`a stream edit takes at most ${formatBytes(LIMIT_BYTES)}`);
  }
  const before = readEditable(path, host.folders.find(path)) ?? new Uint8Array();
  const after = await pipe(before);
  if (Buffer.compare(before, after) !== 0 && Buffer.compare(after, await pipe(after)) !== 0) {
    throw new Error(`the stream edit would change ${path} again at every run, so it is left alone`);
  }
  return bytesContent(after);
}

function realOf(path: string, { folders }: Host): string {
  return join(folders.realFolder(dirname(path)) ?? dirname(path), basename(path));
}
