/**
 * Starts `envoy.cjs`, which lies beside this. Deno's own cache holds a program as it is before it
 * runs, so every function is compiled again at each start. This keeps what a command compiled.
 */
const { Script } = process.getBuiltinModule("node:vm");

function start() {
  const command = Deno.args.find((word) => /^[a-z][a-z-]{2,15}$/.test(word)) ?? "none";
  const cachePath = `${import.meta.dirname}/cache-envoy/${command}.code`;
  let cachedData;
  try {
    cachedData = Deno.readFileSync(cachePath);
  } catch {
    // This command has not been run yet.
  }
  const filename = `${import.meta.dirname}/envoy.cjs`;
  const script = new Script(Deno.readTextFileSync(filename), { filename, cachedData });
  // An envoy that stays running starts too seldom for this to be worth its memory.
  if (command !== "run" && (!cachedData || script.cachedDataRejected)) {
    addEventListener("unload", () => Deno.exitCode === 0 && save(cachePath, script));
  }
  script.runInThisContext()((name) => process.getBuiltinModule(name), { exports: {} });
}

/** V8 trusts what it is given, so a cache must be whole on the disk before it has its name. */
function save(path, script) {
  const partial = `${path}.${Deno.pid}`;
  try {
    Deno.writeFileSync(partial, script.createCachedData(), { mode: 0o600 });
    const file = Deno.openSync(partial);
    file.syncSync();
    file.close();
    Deno.renameSync(partial, path);
  } catch {
    // The folder is read-only or full. Starting is then only slower.
  }
}

start();
