import { createHash } from "node:crypto";
import { AtomicFile } from "../lib/atomic_file.ts";
import { MusterError } from "../lib/errors.ts";

/** Writes a stream to a path, only if all of it has the digest. */
export async function saveVerified(
  content: AsyncIterable<Uint8Array>,
  { path, sha256 }: { path: string; sha256: string },
): Promise<void> {
  using file = new AtomicFile(path, { mode: 0o644 });
  const digest = createHash("sha256");
  for await (const piece of content) {
    digest.update(piece);
    file.write(piece);
  }
  if (digest.digest("hex") !== sha256) {
    throw new MusterError("invalid", "what arrived has another digest");
  }
  file.commit();
}
