import { Scratch, until } from "../../../scripts/fleet/scratch.ts";
import { createLog } from "../../lib/log.ts";
import { sleep } from "../../lib/timers.ts";
import { Watcher } from "./watcher.ts";

Deno.test("a folder that was replaced is watched anew", async () => {
  using scratch = new Scratch();
  let touches = 0;
  using watcher = new Watcher(() => touches++, createLog({ write: () => {} }));
  const watched = new Map([[scratch.path("a/b/file"), ["file"]]]);
  const write = () => scratch.write({ "a/b/file": "" });
  const noticed = (change) => {
    touches = 0;
    change();
    return until(`${change} is noticed`, () => touches, { everyMs: 2, limitMs: 20_000 });
  };
  write();
  await watcher.follow(watched);
  for (let round = 0; round < 20; round++) {
    await noticed(() => Deno.renameSync(scratch.path("a"), scratch.path(`moved-${round}`)));
    write();
    await sleep(5);
    await watcher.follow(watched);
    await sleep(5);
    await noticed(write);
  }
});
