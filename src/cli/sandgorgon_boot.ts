import { type Command, InvalidArgumentError, Option } from "commander";
import { formatBytes } from "../lib/bytes.ts";
import { examples } from "../lib/command_line.ts";
import { print, printTable, relativeTime, remark } from "../lib/terminal.ts";
import { server, show, verb } from "./define.ts";
import { readText } from "./reading.ts";

export function addBootCommands(noun: Command): void {
  const images = noun.command("images").description("Register what machines can boot");

  verb(images, "list", { does: "List the images", isDefault: true })
    .action(async (options) =>
      show(options, await (await server()).listImages(), ({ images }) => {
        if (images.length === 0) return remark("No image is registered.");
        printTable(
          ["NAME", "KIND", "ARCH", "SIZE", "KERNEL", "REGISTERED"],
          images.map(({ name, kind, arch, kernel, initrd, iso, created_at }) => [
            name,
            kind,
            arch,
            formatBytes(kernel.size + initrd.size + (iso?.size ?? 0)),
            kernel.path,
            relativeTime(created_at),
          ]),
        );
      })
    );

  verb(images, "add <name>", {
    does: "Register files that are in the server's sandgorgon.images_dir",
    example:
      "debian-12 --kind preseed --kernel debian/linux=SHA256 --initrd debian/initrd.gz=SHA256",
  })
    .addOption(
      new Option("--kind <kind>", "Debian's, Ubuntu's or Red Hat's installer, or a wipe image")
        .choices(["preseed", "autoinstall", "kickstart", "wipe"]).makeOptionMandatory(),
    )
    .requiredOption("--kernel <path=sha256>", "the kernel", fileArgument)
    .requiredOption("--initrd <path=sha256>", "the initrd", fileArgument)
    .option("--iso <path=sha256>", "for autoinstall, the live server ISO", fileArgument)
    .addOption(new Option("--arch <arch>", "default: amd64").choices(["amd64", "arm64"]))
    .option("--mirror <url>", "where packages come from; required for kickstart")
    .option("--kernel-args <text>", "more for the kernel's command line")
    .option("--answers <file>", "your own preseed lines, kickstart commands or autoinstall keys")
    .action(async (name: string, { json, kernelArgs: kernel_args, answers: file, ...rest }) => {
      const answers = file && readText(file);
      const image = await (await server()).registerImage({ name, kernel_args, answers, ...rest });
      show({ json }, image, () => print(`Registered ${name}.`));
    });

  verb(images, "remove <image>", {
    does: "Deregister an image, and keep its files",
    example: "debian-12",
  })
    .action(async (id: string, options) =>
      show(
        options,
        await (await server()).deregisterImage({ id }),
        ({ name }) => print(`Deregistered ${name}.`),
      )
    );

  const printing = (usage: string, does: string, example: string): Command =>
    noun.command(usage).description(does)
      .addHelpText("after", examples(`muster sandgorgon ${usage.split(" ")[0]} ${example}`));

  printing(
    "dhcp-config",
    "Print a DHCP server's configuration",
    "--subnet 10.0.0.0/24 --range 10.0.0.100-10.0.0.200",
  )
    .addOption(new Option("--format <format>", "default: dnsmasq").choices(["dnsmasq", "isc"]))
    .option("--subnet <network>", "with --range; without them, only the lines to add to your own")
    .option("--range <first-last>", "the addresses to lease")
    .option("--router <address>", "the machines' gateway")
    .option("--dns <address>", "their name server")
    .option("--interface <name>", "for dnsmasq, where to listen")
    .option("--tftp-root <folder>", "for dnsmasq, where iPXE is (default: /usr/lib/ipxe)")
    .option("--tftp-server <address>", "another host that serves iPXE")
    .action(async ({ tftpRoot: tftp_root, tftpServer: tftp_server, ...rest }) =>
      printText(await (await server()).dhcpConfig({ tftp_root, tftp_server, ...rest }))
    );

  printing("boot-script <asset>", "Print an asset's iPXE script, without its token", "7XK2Q93")
    .action(async (id: string) => printText(await (await server()).assetBootScript({ id })));

  printing("preseed <asset>", "Print what its installer is told, without its token", "7XK2Q93")
    .action(async (id: string) => printText(await (await server()).assetAnswers({ id })));
}

async function printText(response: Response): Promise<void> {
  print((await response.text()).trimEnd());
}

function fileArgument(text: string): { path: string; sha256: string } {
  const [, path, sha256] = /^(.+)=([0-9a-f]{64})$/i.exec(text) ?? [];
  if (path && sha256) return { path, sha256 };
  throw new InvalidArgumentError('Give its path, "=", and its SHA-256 as its publisher states it.');
}
