/** Renewing an envoy's certificate. Its key stays the one that was pinned at enrolment. */
import { z } from "zod/v4";
import { notice } from "./stream_kinds.ts";

export const certificateNotice = notice("certificate", z.object({ pem: z.string() }));

/** The envoy has stored the certificate that it was last sent. */
export const certificateTakenNotice = notice("certificate.taken", z.object({}));
