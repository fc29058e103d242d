import { Buffer } from "node:buffer";
import type { Command } from "commander";
import type { WipeCertificate } from "../contract/sandgorgon_certificate.ts";
import { countArgument, offsetArgument } from "../lib/command_line.ts";
import { describeError, MusterError } from "../lib/errors.ts";
import { print, printFacts, printJson, printTable, remark } from "../lib/terminal.ts";
import { count, decodeText } from "../lib/text.ts";
import { remarkOnRest, server, show, verb } from "./define.ts";
import { printAsset, printEvent } from "./sandgorgon_views.ts";
import { save } from "./saving.ts";

const HTML = ["--html <file>", 'save it as a page to print, or with "-" write that out'] as const;

export function addPaperCommands(noun: Command): void {
  verb(noun, "report <asset>", {
    does: "Show an asset with its history",
    example: "7XK2Q93 --html report.html",
  })
    .option(...HTML)
    .action(async (id: string, { html: output, json }) => {
      const api = await server();
      if (output) return await save(await api.assetReportPage({ id }), { output, json });
      const report = await api.assetReport({ id });
      if (json) return printJson(report);
      await printAsset(report.asset);
      print();
      report.events.forEach(printEvent);
    });

  verb(noun, "certificates [serial]", {
    does: "List the certificates, or those of one machine or disk",
    example: "7XK2Q93",
  })
    .option("--limit <count>", "at most so many (default: 1000)", countArgument)
    .option("--offset <count>", "after so many", offsetArgument)
    .action(async (q: string | undefined, { limit, offset, json }) =>
      show(
        { json },
        await (await server()).listWipeCertificates({ q, limit, offset }),
        ({ certificates, total }) => {
          if (certificates.length === 0) return remark("There is no such certificate.");
          printTable(
            ["ID", "ISSUED", "ASSET", "CATEGORY", "DISKS"],
            certificates.map((
              { id, issued_at, asset, category, disks },
            ) => [id, issued_at.slice(0, 10), asset.serial, category, String(disks.length)]),
          );
          remarkOnRest(certificates.length, total);
        },
      )
    );

  verb(noun, "certificate <id>", {
    does: "Show a certificate. Its JSON is what is signed.",
    example: "ID --json >wipe.json",
  })
    .option(...HTML)
    .action(async (id: string, { html: output, json }) => {
      const api = await server();
      if (output) return await save(await api.wipeCertificatePage({ id }), { output, json });
      const certificate = await api.getWipeCertificate({ id });
      if (json) return printJson(certificate);
      printFacts({
        Asset: certificate.asset.serial,
        Category: `${certificate.category} (${certificate.standard})`,
        Issued: `${certificate.issued_at} by ${certificate.issuer}`,
        "Ordered by": certificate.ordered_by,
        Destination: certificate.destination,
        Key: certificate.public_key,
      });
      print();
      (await import("../client/print_disks.ts")).printDiskResults(certificate.disks);
    });

  verb(noun, "verify <file>", {
    does: "Check the signature of a certificate's JSON",
    example: "wipe.json --key HEX",
  })
    .option("--key <hex>", "the issuer's public key (default: ask the server for it)")
    .action(async (file: string, { key, json }) => {
      const { id, asset, disks, public_key } = await soundCertificate(file);
      const expected = key?.trim().toLowerCase() ??
        (await (await server()).getWipeCertificate({ id })).public_key;
      if (public_key !== expected) {
        throw new MusterError(
          "invalid",
          `${file} is signed by the key ${public_key}, and not the issuer's`,
        );
      }
      show({ json }, { valid: true, id, public_key }, () => {
        print(
          `The certificate for ${asset.serial} and its ${count(disks.length, "disk")} is genuine.`,
        );
      });
    });
}

/** One that is whole, under whichever key it names. */
async function soundCertificate(file: string): Promise<WipeCertificate> {
  const { CERTIFICATE_PURPOSE, signedBytes, wipeCertificate } = await import(
    "../contract/sandgorgon_certificate.ts"
  );
  const { Verifier } = await import("../lib/signing.ts");
  let given: object;
  try {
    given = JSON.parse(decodeText(await Deno.readFile(file)));
  } catch (error) {
    throw new MusterError("invalid", `cannot read JSON from ${file}: ${describeError(error)}`);
  }
  const { data } = wipeCertificate.safeParse(given);
  if (!data) throw new MusterError("invalid", `${file} is not a certificate of sanitization`);
  // As it was given, so that a field which has been added counts too.
  const signature = Buffer.from(data.signature, "hex");
  if (new Verifier(data.public_key).verify(CERTIFICATE_PURPOSE, signedBytes(given), signature)) {
    return data;
  }
  throw new MusterError("invalid", `${file} has been changed since it was signed`);
}
