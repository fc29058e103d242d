import { existsSync, realpathSync } from "node:fs";

/** The real path behind a path, or behind a tag such as `UUID=...`, if it is there. */
export function realDevice(device: string): string | undefined {
  const [, tag, value] = /^(UUID|LABEL|PARTUUID|PARTLABEL)="?(.*?)"?$/.exec(device) ?? [];
  const path = tag ? `/dev/disk/by-${tag.toLowerCase()}/${value}` : device;
  return path.startsWith("/") && existsSync(path) ? realpathSync(path) : undefined;
}
