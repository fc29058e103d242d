/** How each package manager is told of a repository. */
import { decodeText } from "../../../lib/text.ts";
import type { repository } from "../../../policy/resources/repository.ts";
import type { AttributesOf } from "../../../policy/resources/resource_type.ts";
import { readWhole, type TreeFile } from "../../../policy/tree/files.ts";
import { checkBlock } from "../block.ts";
import { declaredContent, textContent } from "../fs/content.ts";
import type { Change, Host } from "../provider.ts";
import { combined, running } from "./commands.ts";
import { dropIn, MANAGED } from "./drop_in.ts";
import type { ManagerName } from "./installed_packages.ts";
import { Programs } from "./programs.ts";

type Attributes = AttributesOf<typeof repository>;

interface Repositories {
  /** The optional attributes that mean something here. */
  takes: string[];
  paths(attributes: Attributes): string[];
  check(attributes: Attributes, host: Host): Promise<Change | undefined>;
}

const SIGNED = ["key", "key_source", "trusted"];

const apt: Repositories = {
  takes: [...SIGNED, "suites", "components", "architectures"],
  paths: ({ repository }) => [
    `/etc/apt/sources.list.d/muster-${repository}.sources`,
    ...["asc", "gpg"].map((form) => `/etc/apt/keyrings/muster-${repository}.${form}`),
  ],
  async check(attributes, host): Promise<Change | undefined> {
    const { state, url, suites = [], components = [], architectures = [], trusted } = attributes;
    const [path, ...keyPaths] = apt.paths(attributes);
    const key = await keyOf(attributes, host);
    // Apt tells a key's form by its name. An entry that it cannot read stops all of apt.
    const keyPath = key && keyPaths[isArmored(key) ? 0 : 1];
    const sound = suites.length > 0 &&
      suites.every((suite) => suite.endsWith("/") === (components.length === 0));
    if (state === "present" && !sound) {
      throw new Error('apt needs "suites" with "components", or a suite that ends in / without');
    }
    const content = state === "absent" ? undefined : stanza(": ", {
      "Types": "deb",
      "URIs": url,
      "Suites": suites.join(" "),
      "Components": components.join(" "),
      "Architectures": architectures.join(" "),
      "Signed-By": keyPath,
      "Trusted": trusted ? "yes" : "",
    });
    const keys = keyPaths.map((own) => ({ path: own, content: own === keyPath ? key : undefined }));
    const files = [...keys, { path: path!, content: content && MANAGED + content }];
    const changes = await Promise.all(files.map((file) => dropIn(file, host)));
    return combined(changes, changes.at(-1)?.action ?? (content ? "updated" : "removed"));
  },
};

function rpm(folder: string): Repositories {
  const paths = ({ repository }: Attributes): string[] => [
    `${folder}/muster-${repository}.repo`,
    `/etc/pki/rpm-gpg/muster-${repository}`,
  ];
  const check = async (attributes: Attributes, host: Host): Promise<Change | undefined> => {
    const { repository: name, state, url, trusted } = attributes;
    const [path = "", keyPath = ""] = paths(attributes);
    const key = await keyOf(attributes, host);
    const content = state === "absent" ? undefined : `${MANAGED}[${name}]\n` + stanza("=", {
      name,
      baseurl: url,
      enabled: "1",
      gpgcheck: trusted ? "0" : "1",
      gpgkey: key && `file://${keyPath}`,
    });
    const keyFile = await dropIn({ path: keyPath, content: key }, host);
    const file = await dropIn({ path, content }, host);
    // The import comes before the repository's file, so that one that fails is tried again.
    const imported = key && (keyFile ?? file) && {
      action: "updated" as const,
      summary: "imports its key",
      apply: running(Programs.of(host), [["rpm", "--import", keyPath]]),
    };
    return combined([keyFile, imported, file], file?.action);
  };
  return { takes: SIGNED, paths, check };
}

const apk: Repositories = {
  takes: ["key", "key_source", "key_name"],
  paths: (
    { key_name },
  ) => ["/etc/apk/repositories", ...key_name ? [`/etc/apk/keys/${key_name}`] : []],
  async check(attributes, host): Promise<Change | undefined> {
    const [path, keyPath] = apk.paths(attributes);
    const key = await keyOf(attributes, host);
    if (attributes.state === "present" && !key !== !keyPath) {
      throw new Error('apk needs a key and its "key_name" together');
    }
    return combined([
      keyPath !== undefined && await dropIn({ path: keyPath, content: key }, host),
      await asBlock(attributes, host, { path: path!, content: attributes.url }),
    ]);
  },
};

const pacman: Repositories = {
  takes: ["trusted"],
  paths: () => ["/etc/pacman.conf"],
  check(attributes, host): Promise<Change | undefined> {
    const { repository, url, trusted } = attributes;
    const content = `[${repository}]\n` +
      stanza(" = ", { SigLevel: trusted ? "Never" : "", Server: url });
    return asBlock(attributes, host, { path: "/etc/pacman.conf", content });
  },
};

const brew: Repositories = {
  takes: [],
  paths: () => [],
  async check({ repository, state, url }, host): Promise<Change | undefined> {
    const [programs, tap] = [Programs.of(host), `muster/${repository.toLowerCase()}`];
    const { stdout: json } = await programs.run(["brew", "tap-info", "--json", tap]);
    const [{ installed = false, remote = "" } = {}] = JSON.parse(json);
    if (state === "absent" ? !installed : installed && remote === url) return undefined;
    const command = state === "absent" ? ["untap", tap] : ["tap", "--custom-remote", tap, url!];
    const action = state === "absent" ? "removed" : installed ? "updated" : "created";
    return { action, summary: tap, apply: running(programs, [["brew", ...command]]) };
  },
};

export const REPOSITORIES: Record<ManagerName, Repositories> = {
  apt,
  dnf: rpm("/etc/yum.repos.d"),
  zypper: rpm("/etc/zypp/repos.d"),
  apk,
  pacman,
  brew,
};

async function keyOf(
  { state, key, key_source }: Attributes,
  host: Host,
): Promise<TreeFile | undefined> {
  if (state === "absent") return undefined;
  const given = await declaredContent({ content: key, source: key_source }, host);
  // Saved with a byte-order mark or as UTF-16, a key in text would be no key to the manager.
  return given && isArmored(given) ? textContent(decodeText(readWhole(given))) : given;
}

function isArmored(key: TreeFile): boolean {
  return decodeText(readWhole(key)).includes("-----BEGIN PGP");
}

/** A line for each field that has a value. */
function stanza(separator: string, fields: Record<string, string | undefined>): string {
  return Object.entries(fields).filter(([, value]) => value)
    .map(([name, value]) => `${name}${separator}${value}\n`).join("");
}

function asBlock(
  { repository, state }: Attributes,
  host: Host,
  where: { path: string; content: string | undefined },
): Promise<Change | undefined> {
  return checkBlock({ ...where, state, marker: repository, comment: "#", create: false }, host);
}
