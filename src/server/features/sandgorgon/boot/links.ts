import { api } from "../../../../contract/api.ts";

/** The one address that DHCP gives every machine. It exists only on the boot listener. */
export const ENTRY_PATH = "/boot.ipxe";

export const FILE_NAMES = { kernel: "kernel", initrd: "initrd", iso: "image.iso" } as const;
export const ENVOY_FILE = "muster-envoy";

export interface Links {
  boot: string;
  answers: string;
  script: string;
  /** Its address ends in its name, by which iPXE and Ubuntu's installer know what it is. */
  file(name: string): string;
}

/** Where one machine fetches its files. */
export function linksFor(bootUrl: string, assetId: string, token: string): Links {
  const own = ({ path }: { path: string }): string =>
    `${bootUrl}${path.replace("{id}", assetId)}?token=${token}`;
  return {
    boot: own(api.assetBootScript),
    answers: own(api.assetAnswers),
    script: own(api.assetShellScript),
    file: (name) =>
      bootUrl + api.assetBootFile.path.replace("{token}", token).replace("{name}", name),
  };
}
