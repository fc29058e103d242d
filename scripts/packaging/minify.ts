import * as esbuild from "esbuild";

/** The comment that `deno bundle` puts before each of zod's translations, English apart. */
const ZOD_LOCALE = /^\/\/ .*\/zod\/[^/]+\/v4\/locales\/(?!en\.js)/;

/** Calls share one esbuild process, which the last to end stops. */
let running = 0;

/**
 * Makes a bundle quicker to load. `deno bundle --minify` will not do: its esbuild inlines a `using`
 * that is mentioned once, so that the file or lock is never released.
 */
export async function minify(bundled: string, format: "esm" | "cjs" = "esm"): Promise<string> {
  const english = bundled.split(/^(?=\/\/ )/m).filter((part) => !ZOD_LOCALE.test(part)).join("")
    .replace(/^ *(locales: \(\) => locales_exports,|init_locales\(\);)$/gm, "");
  running++;
  try {
    return (await esbuild.transform(english, { minify: true, format })).code;
  } finally {
    if (--running === 0) await esbuild.stop();
  }
}
