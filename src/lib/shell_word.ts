/** Writes text so that a POSIX shell reads it as exactly one word, with nothing expanded. */
export function shellWord(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** Like {@link shellWord} for a command that a person will read: plain words stay bare. */
export function readableShellWord(text: string): string {
  return /^[\w@%+:,./-]+$/.test(text) ? text : shellWord(text);
}
