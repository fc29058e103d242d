import { Buffer } from "node:buffer";
import { X509Certificate } from "node:crypto";
import { dirname } from "node:path";
import { z } from "zod/v4";
import { PEER_NAME } from "../../../contract/swarm.ts";
import { JsonFile } from "../../../lib/json_file.ts";
import { Authority, createAuthority, generateTlsKey } from "../../platform/pki/authority.ts";

/** Within the server's folder. */
export const AUTHORITY_FILE = "swarm/authority.json";

/**
 * Certifies the keys that nodes use among themselves. It is not the fleet's CA, so nothing that it
 * signs can pass as a server or as an envoy.
 */
export class SwarmAuthority {
  private constructor(readonly ca: string, private readonly authority: Authority) {}

  static async open(path: string, now: number): Promise<SwarmAuthority> {
    const file = new JsonFile(path, z.object({ key: z.string(), ca: z.string() }));
    if (!file.read()) {
      const key = generateTlsKey();
      Deno.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      file.write({ key, ca: await createAuthority(key, now) });
    }
    const { key, ca } = file.read()!;
    return new SwarmAuthority(ca, new Authority(ca, key));
  }

  /** It has not if its file was lost, and made anew. */
  issued(certificate: string): boolean {
    return new X509Certificate(certificate).issuer === new X509Certificate(this.ca).subject;
  }

  async certify(envoyId: string, keyHex: string, now: number): Promise<string> {
    const raw = Buffer.from(keyHex, "hex");
    const publicKey = await crypto.subtle.importKey("raw", raw, "Ed25519", true, ["verify"]);
    return await this.authority.issueForPeer({ id: envoyId, publicKey }, PEER_NAME, now);
  }
}
