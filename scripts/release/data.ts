/** Has a server and an envoy store one of everything, and archives their folders. */
import { formWithFile } from "../../src/client/multipart.ts";
import { saveStream } from "../../src/lib/byte_streams.ts";
import { run, startFleet, succeeding, until } from "../fleet/mod.ts";
import { requireScratchSystem } from "../fleet/scratch_system.ts";

/** Long enough that nothing in the archive expires, or is pruned, while it is of use. */
const DECADES = "7000d";
const TREE = {
  "hosts/all.yaml": 'envoys: [{ match: "*", configcrates: [app] }]',
  "configcrates/app.yaml": `vars: { password: "secret:db/password" }
resources:
  - { name: settings, type: file, path: /var/lib/kept/settings, template: settings, mode: 0600 }
  - { name: logo, type: file, path: /var/lib/kept/logo, source: logo }`,
  "templates/settings": "{{ hostname }} {{ vars.password }}",
  "files/logo": "a logo",
};

requireScratchSystem();
Deno.mkdirSync("/var/lib/kept");
Deno.writeTextFileSync("/var/lib/kept/logo", "before Muster");
await using fleet = await startFleet({
  settings: {
    server: { hostname: "localhost" },
    database: { retention: DECADES },
    bootstrap: { cert_validity: DECADES },
    checkin: { bundle_max_age: 0 },
  },
  ports: { api: 8443, grpc: 1530 },
});
const { api, server, scratch } = fleet;
await api.setSecret({ path: "db/password", value: "hunter2" });
await fleet.publish(TREE);
const envoy = await fleet.enroll("web-1");
envoy.start();
await fleet.untilCurrent();
await api.setTags({ id: "web-1", tags: ["kept"] });
await api.createUser({ username: "ann", password: "correct horse", role: "admin" });
await api.uploadDocument({
  upload: formWithFile({ filename: "policy.txt" }, [new TextEncoder().encode("How we back up.")]),
});
await fleet.untilTaskEnds((await api.dispatchTask({ target: "web-1", command: "echo done" })).id);
await saveStream(scratch.path("backup.tar.gz"), (await api.downloadBackup()).body!);

// A report that is still to be delivered is part of what an envoy stores.
await server.stop();
Deno.writeTextFileSync("/var/lib/kept/logo", "defaced");
await until("it is repaired", async () => Number((await envoy.status()).unsent_results) > 0);
await envoy.stop();
const parts = ["server", "envoys", "backup.tar.gz"];
await succeeding(run(["tar", "-czf", Deno.args[0]!, "-C", scratch.root, ...parts]));
