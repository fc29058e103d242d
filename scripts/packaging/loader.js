/**
 * Saved as `NAME.js`, this starts `NAME.cjs` beside it. Deno's own cache holds a program as it is
 * before it runs, so every function is compiled again at each start. This keeps what a command
 * compiled.
 */
const name = import.meta.filename.slice(import.meta.dirname.length + 1, -".js".length);
const command = commandName();
// TLS spends 50 ms seeding its random numbers. This has another thread do it while we load.
if (name !== "envoy" && !["help", "none", "completion", "database-job"].includes(command)) {
  crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, false, ["sign"]);
}
// Compiling a parser for each schema costs more than a command's few parses win back.
if (command !== "server") globalThis.__zod_globalConfig = { jitless: true };
const { Script } = process.getBuiltinModule("node:vm");

/** By then a program that stays running has compiled most of what it needs. */
const SETTLED_MS = 5000;

/** What the cache is named after. Only the first word is sure to be ours, and not an argument. */
function commandName() {
  // These run little of their command, and would leave it a poor cache.
  if (Deno.args.some((word) => /^(-h|--help|--example)$/.test(word))) return "help";
  return Deno.args.find((word) => word !== "envoy" && /^[a-z][a-z-]{1,15}$/.test(word)) ?? "none";
}

function start() {
  // These give up root, and root must never run what they could write. They read the envoy's cache.
  const borrows = command === "swarm-node" || command === "as-user";
  const cachePath = `${Deno.env.get("DENO_DIR")}/${name}.${borrows ? "run" : command}.code`;
  const filename = `${import.meta.dirname}/${name}.cjs`;
  let cachedData;
  let sparse = false;
  try {
    cachedData = Deno.readFileSync(cachePath);
    // A command's verbs share a cache, so it is added to whenever the program's age has doubled.
    const savedAt = Deno.statSync(cachePath).mtime;
    sparse = Date.now() - savedAt > savedAt - Deno.statSync(filename).ctime;
  } catch {
    // This command has not been run yet.
  }
  const script = new Script(Deno.readTextFileSync(filename), { filename, cachedData });
  const lasts = command === "server" || command === "run";
  const due = !cachedData || script.cachedDataRejected || (sparse && !lasts);
  if (due && !borrows) saveOnce(cachePath, script);
  script.runInThisContext()(builtIn, { exports: {} }, import.meta, (url) => import(url));
}

/** Saves when the command has succeeded or has settled, whichever comes first. */
function saveOnce(path, script) {
  const saveNow = () => {
    clearTimeout(timer);
    removeEventListener("unload", saveNow);
    if (Deno.exitCode === 0) save(path, script);
  };
  const timer = setTimeout(saveNow, SETTLED_MS);
  Deno.unrefTimer(timer);
  addEventListener("unload", saveNow);
}

/** Two of Node's modules are slow to load and often go unused, so they wait to be looked into. */
function builtIn(name) {
  if (name !== "node:crypto" && name !== "node:child_process") {
    const module = process.getBuiltinModule(name);
    // Libraries try for optional addons, and do without when this throws.
    if (!module) throw new Error(`there is no module "${name}"`);
    return module;
  }
  const get = (_, key) => key === "__esModule" ? undefined : process.getBuiltinModule(name)[key];
  return Object.create(new Proxy({}, { get }));
}

/** V8 trusts what it is given, so a cache must be whole on the disk before it has its name. */
function save(path, script) {
  const partial = `${path}.${Deno.pid}`;
  try {
    // Opened first, so that a process which may not write here does not make the data in vain.
    const file = Deno.openSync(partial, { write: true, create: true, mode: 0o600 });
    Deno.writeFileSync(partial, script.createCachedData());
    file.syncSync();
    file.close();
    Deno.renameSync(partial, path);
  } catch {
    // The folder is read-only or full. Starting is then only slower.
  }
}

start();
