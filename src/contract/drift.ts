/** By how many runs in a row have corrected one resource, under an unchanged policy. */
export const DRIFT = ["none", "changed", "relapsed", "diverged"] as const;
