import { z } from "zod/v4";

/** The kind of signed document that carries a trust bundle. Its serial is the bundle's version. */
export const TRUST_DOCUMENT = "trust bundle";

/** Whom an envoy dials and believes. Keys are Ed25519, in hex. */
export const trustBundle = z.object({
  servers: z.array(z.object({ grpc: z.string(), api: z.string() })).min(1),
  cas: z.array(z.string()).min(1),
  /** These sign the next bundle. */
  trust_keys: z.array(z.string()).min(1),
  policy_keys: z.array(z.string()),
  release_keys: z.array(z.string()),
  /** The spanner's other bolts. They are asked whether the envoy has been moved, and not believed. */
  bolts: z.array(z.object({ api: z.string(), ca: z.string() })).optional(),
});
export type TrustBundle = z.output<typeof trustBundle>;
