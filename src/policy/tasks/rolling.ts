/** Each is a count such as `3`, or a share of the targets such as `25%`. */
export interface Rolling {
  batchSize?: string;
  maxFailures?: string;
}

/** How many targets make a batch. A share is rounded down, so that no more than it are touched. */
export function batchLength({ batchSize = "100%" }: Rolling, total: number): number {
  return Math.max(1, Math.floor(amount(batchSize, total)));
}

/** The number of failures that stops a run. A limit of 0 tolerates none, just as 1 does. */
export function failureLimit({ maxFailures }: Rolling, total: number): number {
  return maxFailures === undefined ? Infinity : Math.max(1, Math.ceil(amount(maxFailures, total)));
}

function amount(share: string, total: number): number {
  return share.endsWith("%") ? parseInt(share) * total / 100 : Number(share);
}
