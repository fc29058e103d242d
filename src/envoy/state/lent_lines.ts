/** The lines of `authorized_keys` that remote sessions have at this moment. They are not drift. */
export const LENT_LINES = new Set<string>();

/** In the state folder, for as long as any such line may be on the disk. */
export const LENT_KEYS_FILE = "lent-keys.json";
