import { createHash } from "node:crypto";
import type { ArtifactFile } from "../../contract/swarm_curator.ts";
import { MusterError } from "../../lib/errors.ts";
import { chunkCount, release } from "../../swarm/chunks.ts";
import type { Line } from "../../swarm/rpc.ts";
import { forCurator } from "./verbs.ts";

interface Sink {
  /** Must be done with the chunk when it returns. */
  write(chunk: Uint8Array): void;
  onProgress?(have: number): void;
  signal?: AbortSignal;
}

/** Has the node fetch the file that was opened on a line, and reads it. Throws if it is not right. */
export async function pullOpened(
  line: Line,
  { size, sha256, filename }: ArtifactFile,
  { write, onProgress, signal }: Sink,
): Promise<void> {
  for (let whole = false, have; !whole; onProgress?.(have)) {
    ({ whole, have } = await line.call(forCurator.fetch, {}, { signal }));
  }
  const digest = createHash("sha256");
  for (let index = 0; index < chunkCount(size); index++) {
    const { bytes } = await line.call(forCurator.read, { index }, { signal });
    digest.update(bytes);
    write(bytes);
    release(bytes);
  }
  if (digest.digest("hex") === sha256) return;
  await line.call(forCurator.doubt, {}, { signal });
  throw new MusterError(
    "invalid",
    `${filename} does not have the digest that its publisher signed`,
    {
      hint: "If this host's copy was damaged, it has been dropped: try again.",
    },
  );
}
