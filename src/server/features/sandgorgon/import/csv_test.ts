import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { Dice, ODD_TEXTS } from "../../../../../tests/support/odd_values.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { readCsv } from "./csv.ts";

const CLEAN = 'serial,mac,model\n007,001b21443a0f,"Größe, 19"""\nB2,,\n';
const read = (content) => readCsv(Buffer.from(content));

Deno.test("a file as spreadsheets save it gives what a clean one does", async () => {
  const saved = {
    clean: CLEAN,
    "a byte-order mark and CRLF": `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`,
    "UTF-16 with tabs": Buffer.from(
      '\ufeffserial\tmac\tmodel\r\n007\t001b21443a0f\tGröße, 19"\r\nB2',
      "utf16le",
    ),
    "Windows-1252": Buffer.from(CLEAN, "latin1"),
    semicolons: 'sep=;\nSerial Number;MAC Address; MODEL \n007;001b21443a0f;Größe, 19"\nB2;;',
    "titles and empty rows": `Serial,,\n"Delivery 12, \nMarch\n,,\n${
      CLEAN.replaceAll("\n", "\n,,\n\n")
    }`,
    "ruled lines": `\`\`\`csv\n${CLEAN.replace("\n", "\n---,---,---\n")}\`\`\``,
    "kept zeros": CLEAN.replace("007", '"=""007"""').replace("001b", "'001b"),
    "a header again, with more separators": CLEAN.replace("B2", "serial,mac,model,,\nB2"),
    "spaces, and a header on each page":
      'serial, mac, model\n 007\u00a0, 001b21443a0f, "Größe, 19"""\nserial,mac,model\nB2,,,,',
  };
  for (const [name, content] of Object.entries(saved)) {
    const { rows, errors } = await read(content);
    assert.deepEqual(errors, [], name);
    assert.deepEqual(rows.map(({ fields }) => fields), [{
      serial: "007",
      macs: ["001b21443a0f"],
      model: 'Größe, 19"',
    }, { serial: "B2" }], name);
  }
});

Deno.test("what a spreadsheet has spoilt is refused by its row, and not guessed at", async () => {
  const { errors } = await read(
    'serial,mac,model\nA,,"two\nlines"\n1.23457E+11\nB,1122334455\nC,,x,y\nTotal,,4\nPrinted on 3 May',
  );
  assert.deepEqual(errors.map(({ row }) => row), [3, 4, 5, 6, 7]);
  assert.match(
    errors.map(({ message }) => message).join(),
    /rounded.*leading zeros.*more cells.*a sum/,
  );
});

Deno.test("no row is lost to a second table, and no placeholder becomes an asset", async () => {
  const { rows, errors } = await read(
    "serial,bmc cipher suite,\nA,3.0\n#REF!\nN/A\nS/N,location,model\nB",
  );
  assert.deepEqual(rows[0], { row: 2, fields: { serial: "A", bmc_cipher_suite: 3 } });
  assert.match(
    errors.map(({ row, message }) => `${row} ${message}`).join(),
    /^3 .*formula's error.*,4 .*no serial.*,5 .*another table[^,]*$/,
  );
});

Deno.test("a file that cannot be read says why", async () => {
  for (
    const [content, status, message] of [
      ["", 400, /column named "serial"/],
      ["PK\x03\x04\0", 400, /not a CSV file/],
      ["serial,S/N\nA,B", 400, /row 1: the columns "serial" and "S\/N"/],
      ['serial,model\nA,b\nB,"c\nC,d', 400, /row 3: .*never closed/],
      [`serial\nA${",".repeat(16_384)}`, 400, /row 2: .*more than 16,384 cells/],
      [`serial\n${"A\n".repeat(100_001)}`, 413, /at most 100,000 rows/],
    ]
  ) await assert.rejects(read(content), { status, message });
});

Deno.test("odd text as a list of assets is read or refused", async () => {
  const dice = new Dice(Number(Deno.env.get("MUSTER_ODD_SEED") ?? 1));
  const usual = "Delivery\nserial;mac;tags;bmc cipher suite;bmc password\n" +
    '="007";001b21443a0f 00:1b:21:44:3a:10;"a,b";17;"x;""y"\nB2;n/a;;;\n';
  const rounds = Number(Deno.env.get("MUSTER_ODD_ROUNDS") ?? 12) * 10;
  const mangled = Array.from({ length: rounds }, () => dice.mangle(dice.pick([CLEAN, usual])));
  const asCells = ODD_TEXTS.map((text) => `serial,mac,tags\n${text}\nA,${text}\nB,,${text}`);
  for (const text of [...ODD_TEXTS, ...asCells, ...mangled]) {
    await read(text).catch((error) => {
      const refused = error instanceof MusterError && error.status === 400;
      assert.ok(refused, `${JSON.stringify(text.slice(0, 300))} gave ${error.stack}`);
    });
  }
});
