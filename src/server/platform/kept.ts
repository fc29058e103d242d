/** A file or a folder, apart from the database, without which a server is not whole. */
export interface Kept {
  /** As the settings have it: a relative path starts at the server's folder. It may be missing. */
  path: string;
  /** The dotted key that names it, if one does. A restore can then move it into the new folder. */
  setting?: string;
  /** It is this server's alone, so it is backed up and not copied to a standby. */
  own?: boolean;
  /** Its files are small, and good only together, so they are read at one instant. */
  together?: boolean;
  /** Its name in a restored folder, if that is fixed. */
  restoredAs?: string;
}

/** The keys in `server.yaml` of a {@link Kept.setting}. An integration's name may hold dots. */
export function keysOf(setting: string): string[] {
  return /^(integrations)\.(.+)\.(\w+)$/.exec(setting)?.slice(1) ?? setting.split(".");
}
