import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { Scratch } from "../../../../scripts/fleet/scratch.ts";
import { Dice } from "../../../../tests/support/odd_values.ts";
import { LICENSE_PURPOSE, signedTerms } from "../../../contract/license.ts";
import { generateSigningKey, Signer } from "../../../lib/signing.ts";
import { readLicenses } from "./folder.ts";

Deno.test("an odd licence file gives the terms that were signed, or a problem in words", () => {
  using scratch = new Scratch();
  const [issuer, dice] = [new Signer(generateSigningKey()), new Dice(1)];
  const license = {
    ...{ version: 1, license_id: "1", customer_id: "2", customer_name: "Acme", max_envoys: 3 },
    ...{ issued_at: "2030-01-01", expires_at: "2031-01-01" },
  };
  const signature = Buffer.from(issuer.sign(LICENSE_PURPOSE, signedTerms(license))).toString("hex");
  const usual = JSON.stringify({ license, signature });
  const read = (text) =>
    readLicenses(scratch.write({ "issuer.pub": issuer.publicKey, "a.license": text }), "here");
  assert.deepEqual(read(usual), { terms: license, problems: [] });
  for (let round = 0; round < 200; round++) {
    const odd = round % 2 ? JSON.stringify(dice.spoil(JSON.parse(usual))) : dice.mangle(usual);
    const { terms, problems } = read(odd);
    if (terms) assert.deepEqual(terms, license, odd.slice(0, 300));
    else assert.match(problems[0], /^a\.license: it (is|was|must) /, odd.slice(0, 300));
  }
});
