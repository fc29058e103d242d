import { homedir } from "node:os";

/** Where `.ci/fetch-packages` puts the real packages that the example installs. */
export const DEBS = `${Deno.env.get("XDG_CACHE_HOME") ?? `${homedir()}/.cache`}/muster-tests/debs`;
