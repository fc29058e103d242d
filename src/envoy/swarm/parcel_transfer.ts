import { MINUTE } from "../../lib/duration.ts";
import { MusterError } from "../../lib/errors.ts";
import type { Callee } from "../../swarm/rpc.ts";
import { type Parcel, readParcel } from "./gitback_verbs.ts";

/** Copies a node's parcel to a file. */
export async function saveParcel(
  node: Callee,
  { name, size }: Parcel,
  path: string,
): Promise<void> {
  await Deno.writeFile(path, new Uint8Array(), { mode: 0o600 });
  for (let offset = 0; offset < size;) {
    const { bytes } = await node.call(readParcel, { name, offset }, { timeoutMs: 2 * MINUTE });
    offset += bytes.length;
    if (bytes.length === 0 || offset > size) {
      throw new MusterError("unavailable", "what was sent has another size than was said");
    }
    await Deno.writeFile(path, bytes, { append: true });
  }
}
