/** Hardware addresses, however they are written. */

const HEX = "[0-9a-f]";
const NOTATIONS = [
  // `00:1b:…`, `00-1B-…`, and the `0:1b:…` that BSD's tools print.
  `${HEX}{1,2}(?:[:.-]${HEX}{1,2}){5}`,
  `${HEX}{2}(?: ${HEX}{2}){5}`,
  // Cisco's `001b.2144.3a0f`, and HP's `001b21-443a0f`.
  `${HEX}{4}(?:[:. -]${HEX}{4}){2}`,
  `${HEX}{6}[:. -]?${HEX}{6}`,
];
const ONE = new RegExp(`^(?:0x)?(${NOTATIONS.join("|")})$`);
const EACH = new RegExp(`(?:0x)?(?:${NOTATIONS.join("|")})(?= |$)|\\S+`, "gi");

/** In lower case with colons, or `undefined` if it is no MAC address. */
export function parseMac(text: string): string | undefined {
  const groups = ONE.exec(text.trim().toLowerCase())?.[1]?.split(/[:. -]/);
  return groups?.map((group) => group.padStart(2, "0")).join("").match(/../g)?.join(":");
}

/** The items of a list of addresses, each still as it was written. */
export function splitMacs(text: string): string[] {
  return text.split(/[,;|/\n]/).flatMap((part) => part.replace(/\s+/g, " ").match(EACH) ?? []);
}
