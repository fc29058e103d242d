import { MusterError } from "../../../lib/errors.ts";

export const FAULTS = ["cert_pin_mismatch", "bad_signature", "replay", "clock_skew"] as const;
export type Fault = typeof FAULTS[number];

/** The refusal of a message or a stream that may not be what it claims. */
export class Disbelief extends MusterError {
  constructor(readonly fault: Fault, message: string, hint?: string) {
    super(fault === "clock_skew" ? "invalid" : "unauthenticated", message, { hint });
  }
}
