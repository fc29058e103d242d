import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { run } from "../support/mod.ts";
import { put, sh } from "./scratch_system.ts";

export const SIZE = 12 * 1024 * 1024 + 512;

/**
 * A machine whose only disks are loop devices over files of its own. What runs on it has a
 * `/sys/block` and a `/dev` with nothing else in them, so it cannot see or reach any real disk.
 */
export async function loopMachine() {
  const root = fs.mkdtempSync("/run/machine-");
  await sh(`cd ${root}; mkdir block dev files; cp -a /dev/null /dev/zero /dev/urandom dev/`);
  const held = [];
  return {
    /** Full of data. With `faulty`, writes to its second half fail, as its file cannot grow. */
    async addDisk(serial, { name, sysfs, faulty } = {}) {
      const folder = `${root}/files/${held.length}`;
      const [file, data] = [`${folder}/${serial}`, randomBytes(faulty ? 6 * 1024 * 1024 : SIZE)];
      await sh(`mkdir ${folder}; mount -t tmpfs -o size=${faulty ? "6m" : "16m"} disk ${folder}`);
      fs.writeFileSync(file, data);
      fs.truncateSync(file, SIZE);
      const loop = (await sh(`losetup --find --show ${file}`)).trim();
      // Detached while we hold it open, it goes when this process does, however that ends.
      held.push(Deno.openSync(loop));
      await sh(`losetup --detach ${loop}`);
      name ??= loop.replace("/dev/", "");
      await sh(`cp -a ${loop} ${root}/dev/${name}`);
      if (sysfs) {
        const all = { size: SIZE / 512, "device/serial": `${serial}  `, ...sysfs };
        for (const [path, value] of Object.entries(all)) {
          put(`${root}/block/${name}/${path}`, `${value}\n`);
        }
      } else fs.symlinkSync(fs.realpathSync(`/sys/block/${name}`), `${root}/block/${name}`);
      const content = () => fs.readFileSync(file);
      return {
        loop,
        file,
        content,
        isIntact: () => content().equals(data),
        isZero: () => !content().some(Boolean),
      };
    },
    run: (...command) =>
      run([
        ...["unshare", "--mount", "sh", "-ec"],
        `mount --bind ${root}/block /sys/block; mount --bind ${root}/dev /dev; exec "$@"`,
        ...["-", ...command],
      ]),
    [Symbol.dispose]: () => held.forEach((file) => file.close()),
  };
}
