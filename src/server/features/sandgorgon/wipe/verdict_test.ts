import assert from "node:assert/strict";
import { objections } from "./verdict.ts";

const GOOD = {
  serial: "a",
  size: 10,
  media: "flash",
  note: "why",
  result: "sanitized",
  method: "overwrite",
  verification: { kind: "full", bytes_read: 10 },
};
const WIPE = { minimum: "clear", disks: [{ serial: "A" }] };

Deno.test("only disks that were all named, sanitized and read back earn a certificate", () => {
  assert.deepEqual(objections(WIPE, [GOOD]), []);
  assert.deepEqual(objections(WIPE, []), ["A was not found"]);
  assert.deepEqual(objections(WIPE, [GOOD, { ...GOOD, serial: "B" }]), ["B was not named"]);
  for (
    const [change, objection] of [
      [{ result: "failed" }, "failed (why)"],
      [{ result: "skipped" }, "was skipped (why)"],
      [{ verification: null }, "was not verified"],
      [{ verification: { kind: "full", bytes_read: 9 } }, "was not read back whole"],
      [{ verification: { kind: "sampled", bytes_read: 10 } }, "was not read back whole"],
      [{ method: "bmc_crypto_erase" }, "was not erased by the BMC"],
    ]
  ) assert.deepEqual(objections(WIPE, [{ ...GOOD, ...change }]), [`a ${objection}`]);
});

Deno.test("ATA's erase purges a magnetic disk, and only clears flash", () => {
  const judge = (media) =>
    objections({ ...WIPE, minimum: "purge" }, [{ ...GOOD, method: "ata_enhanced_erase", media }]);
  assert.deepEqual(judge("magnetic"), []);
  assert.deepEqual(judge("flash"), ["a was cleared, and not purged"]);
});
