import { dirname, join } from "node:path";

/** The top of the repository. */
export const ROOT: string = dirname(import.meta.dirname!);
export const DIST: string = join(ROOT, "dist");
