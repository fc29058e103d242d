import { fileURLToPath } from "node:url";

export const BROWSER_BUNDLE_FLAGS = ["--platform=browser", "--minify"];

/**
 * The text of `libraries/browser_NAME.ts` as one module. A build leaves that beside the program.
 * A server that runs from source makes it when asked.
 */
export async function browserLibrary(name: string): Promise<string> {
  const here = import.meta.url;
  if (!here.endsWith(".ts")) return await Deno.readTextFile(new URL(`browser_${name}.js`, here));
  const source = fileURLToPath(new URL(`libraries/browser_${name}.ts`, here));
  const { success, stdout, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["bundle", "--quiet", ...BROWSER_BUNDLE_FLAGS, source],
    cwd: new URL(".", here),
  }).output();
  const text = new TextDecoder().decode(success ? stdout : stderr);
  if (!success) throw new Error(`could not bundle ${source}: ${text}`);
  return text;
}
