import { faults } from "../scripts/bench/faults.ts";
import { assert, defaultExecutables, lacks, lacksNamespaces } from "./support/mod.ts";

const ignore = lacksNamespaces || lacks("ip", "mount");

Deno.test(
  "nothing that was acknowledged is lost through one of every fault",
  { ignore },
  async () => {
    const figures = await faults(defaultExecutables(), ["--rounds", "1", "--envoys", "20"]);
    for (
      const name of ["publishes", "task_results", "tag_changes", "requests_refused", "streams_lost"]
    ) {
      assert.ok(figures[name] > 0, `${name} in ${JSON.stringify(figures)}`);
    }
  },
);
