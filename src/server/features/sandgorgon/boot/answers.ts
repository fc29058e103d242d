/** What each installer is told, so that it asks nothing. Root can sign in only by key. */
import { Buffer } from "node:buffer";
import type { Image } from "../../../../contract/sandgorgon_boot.ts";
import { problemsError } from "../../../../lib/problems.ts";
import { isMap, mergeValues, type ValueMap } from "../../../../lib/values.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { parseYaml } from "../../../../lib/yaml.ts";
import { yamlLines } from "../../../../lib/yaml_write.ts";
import type { Install } from "../record.ts";

const PACKAGES = ["ca-certificates", "curl", "openssh-server"];

/** `scriptUrl` gives the script that enrols the new system, which runs inside that. */
export function answersFor(image: Image, install: Install, scriptUrl: string): string {
  const enrol = `curl -fsS --retry 5 -o /root/muster.sh "${scriptUrl}" && sh /root/muster.sh`;
  const write = image.kind === "preseed"
    ? preseed
    : image.kind === "kickstart"
    ? kickstart
    : autoinstall;
  return `${write(image, install, enrol).join("\n").trimEnd()}\n`;
}

/** An image's own keys for autoinstall, with or without `autoinstall:` above them. Throws a 400. */
export function ownAutoinstall(answers: string): ValueMap {
  const { value, problems } = parseYaml("answers", Buffer.from(answers));
  if (problems.length > 0) throw problemsError('"answers"', problems);
  if (value === null) return {};
  if (!isMap(value)) {
    throw new MusterError("invalid", '"answers" must be a YAML map of autoinstall keys');
  }
  const { autoinstall: inner } = value as ValueMap;
  return isMap(inner) ? inner : value;
}

function preseed({ mirror, answers }: Image, { hostname, disk }: Install, enrol: string): string[] {
  const { protocol, host, pathname } = new URL(mirror || "http://deb.debian.org/debian");
  const scheme = protocol.slice(0, -1);
  const target = disk ? `$(readlink -f ${disk})` : "$(list-devices disk | head -n 1)";
  // A later answer replaces an earlier, so an image's own last command is joined to ours.
  const late = /^d-i\s+preseed\/late_command\s+string\s+(.*)$/m;
  const theirs = answers.replace(/\r/g, "").replace(/\\\n\s*/g, " ");
  const first = late.exec(theirs)?.[1]?.replace(/[;\s]+$/, "");
  return [
    ...[
      "debian-installer/locale string en_US.UTF-8",
      "keyboard-configuration/xkb-keymap select us",
      `netcfg/hostname string ${hostname.split(".")[0]}`,
      "mirror/country string manual",
      `mirror/protocol string ${scheme}`,
      `mirror/${scheme}/hostname string ${host}`,
      `mirror/${scheme}/directory string ${pathname}`,
      "mirror/http/proxy string",
      "passwd/root-password-crypted password *",
      "passwd/make-user boolean false",
      "clock-setup/utc boolean true",
      "time/zone string Etc/UTC",
      `partman/early_command string disk=${target}; debconf-set partman-auto/disk "$disk"; ` +
      'debconf-set grub-installer/bootdev "$disk"',
      "partman-auto/method string regular",
      "partman-auto/choose_recipe select atomic",
      "partman-lvm/device_remove_lvm boolean true",
      "partman-md/device_remove_md boolean true",
      "partman-efi/non_efi_system boolean true",
      "partman-partitioning/confirm_write_new_label boolean true",
      "partman/choose_partition select finish",
      "partman/confirm boolean true",
      "partman/confirm_nooverwrite boolean true",
      `pkgsel/include string ${PACKAGES.join(" ")}`,
      "grub-installer/only_debian boolean true",
      "grub-installer/with_other_os boolean true",
      "finish-install/reboot_in_progress note",
    ].map((answer) => `d-i ${answer}`),
    "tasksel tasksel/first multiselect standard",
    theirs.replace(late, "").trim(),
    `d-i preseed/late_command string ${first ? `${first}; ` : ""}in-target sh -c '${enrol}'`,
  ];
}

function autoinstall(
  { mirror, answers }: Image,
  { hostname, disk }: Install,
  enrol: string,
): string[] {
  const theirs = ownAutoinstall(answers);
  const all = mergeValues({
    version: 1,
    ...mirror && { apt: { primary: [{ arches: ["default"], uri: mirror }] } },
    ...!theirs.storage &&
      { storage: { layout: { name: "direct", ...disk && { match: { path: disk } } } } },
    ssh: { "install-server": true, "allow-pw": false },
    "user-data": {
      hostname: hostname.split(".")[0]!,
      fqdn: hostname,
      disable_root: false,
      users: [],
    },
  }, theirs);
  all.packages = [...PACKAGES, theirs.packages ?? []].flat();
  all["late-commands"] = [theirs["late-commands"] ?? [], `curtin in-target -- sh -c '${enrol}'`]
    .flat();
  return ["#cloud-config", ...yamlLines({ autoinstall: all })];
}

function kickstart(
  { mirror, answers }: Image,
  { hostname, disk }: Install,
  enrol: string,
): string[] {
  const says = (commands: string): boolean =>
    new RegExp(`^\\s*(${commands})\\b`, "m").test(answers);
  const commands = [
    "text",
    `url --url=${mirror}`,
    "lang en_US.UTF-8",
    "keyboard us",
    "timezone Etc/UTC --utc",
    "rootpw --lock",
    "reboot",
  ].filter((line) => !says(line.split(" ")[0]!));
  const firstDisk =
    `$(lsblk -dnro NAME,TYPE,RM | awk '$2 == "disk" && $3 == 0 && $1 !~ /^zram/ { print $1; exit }')`;
  const ownLayout = says("autopart|part|partition|clearpart");
  // Without "ignoredisk", "clearpart --all" would clear every disk.
  const oneDisk = says("ignoredisk") || ownLayout && !disk ? [] : [
    "%pre --erroronfail",
    `echo "ignoredisk --only-use=${disk ?? firstDisk}" >/tmp/muster-disk.ks`,
    "%end",
    "%include /tmp/muster-disk.ks",
  ];
  const layout = [
    ...oneDisk,
    ...ownLayout ? [] : ["zerombr", "clearpart --all --initlabel", "autopart"],
  ];
  return [
    ...commands,
    `network --hostname=${hostname}`,
    ...layout,
    answers.replace(/\r/g, "").trim(),
    "%packages",
    "@core",
    ...["ca-certificates", "openssh-server", "tar"],
    "%end",
    "%post --erroronfail",
    enrol,
    "%end",
  ];
}
