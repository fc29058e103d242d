import { fileURLToPath } from "node:url";
import { DEBS } from "../support/debs.ts";
import { assert, defaultExecutables, exits, run } from "../support/mod.ts";
import { forgetRepositories, indexPackages } from "./apt_repository.ts";
import { put, read, sh } from "./scratch_system.ts";

const TREE = fileURLToPath(new URL("../../docs/examples/web-and-database", import.meta.url));
/** `system` is left out: its swap and its `vm` settings are the whole machine's. */
const CRATES = ["firewall", "deploy", "web", "database"].map((name) =>
  `${TREE}/configcrates/${name}.yaml`
);

Deno.test("the example installs the real nginx and PostgreSQL, and its page is served", async () => {
  const { muster, envoy } = defaultExecutables();
  await exits(run([...muster, "config", "validate", TREE]), 0, /^The tree is valid/);
  await forgetRepositories();
  await sh(`rm -f /var/lib/dpkg/triggers/File; mount -t tmpfs scratch /dev/shm; mkdir -p /run/lock
    DEBIAN_FRONTEND=noninteractive apt-get -qy purge '~i~n^nginx' '~i~n^cron$' '~i~n^postgresql-15$'
    rm -rf /etc/postgresql /var/lib/postgresql/*; cp -r ${DEBS} /var/repo`);
  await indexPackages("/var/repo");
  put("/etc/apt/sources.list", "deb [trusted=yes] file:/var/repo ./\n");
  put("/etc/dpkg/dpkg.cfg.d/quick", "force-unsafe-io\n");

  const apply = async (...more) => {
    const { stdout } = await run([...envoy, "apply", ...CRATES, "--json", ...more]);
    const { resources } = JSON.parse(stdout);
    assert.deepEqual(resources.filter(({ error }) => error), []);
    return resources.filter(({ changed }) => changed)
      .map(({ configcrate, name }) => `${configcrate}/${name}`);
  };
  const page = async () => (await fetch("http://127.0.0.1/")).text();
  assert.ok((await apply("--dry-run")).includes("database/clients"), "a dry run sees it through");
  await assert.rejects(page());
  assert.ok((await apply()).includes("web/package"));
  assert.equal(await page(), "<h1>Welcome to shop</h1>\n");
  assert.match(await sh("su postgres -c \"psql -Atc 'show shared_buffers'\" 2>/dev/null"), /256MB/);
  assert.match(read("/var/lib/deploy/.ssh/authorized_keys"), /ci@example.org/);
  assert.match(read("/etc/cron.d/muster-tidy"), /^30 2 \* \* \* deploy find/m);
  assert.deepEqual(await apply(), []);

  await sh("service nginx stop; touch /etc/nginx/sites-enabled/stray");
  assert.deepEqual(await apply(), ["web/no-other-sites", "web/service"]);
  assert.match(await page(), /Welcome/);
});

Deno.test("the hardening example is valid, and its files are put in place once", async () => {
  const { muster, envoy } = defaultExecutables();
  const tree = `${TREE}/../hardening`;
  await exits(run([...muster, "config", "validate", tree]), 0, /^The tree is valid/);
  const crates = ["banner", "sessions"].map((name) => `${tree}/configcrates/${name}.yaml`);
  const changes = async () => {
    const { stdout } = await exits(run([...envoy, "apply", ...crates, "--json"]), 0);
    return JSON.parse(stdout).resources.filter(({ changed }) => changed).length;
  };
  assert.deepEqual([await changes(), await changes()], [3, 0]);
  assert.match(read("/etc/issue.net"), /^Authorised use only/);
  assert.equal((await sh("bash -lc 'echo $TMOUT'")).trim().split("\n").at(-1), "900");
});
