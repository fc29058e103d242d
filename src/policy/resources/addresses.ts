import { z } from "zod/v4";
import { parsed } from "../../lib/scalars.ts";

const isAddress = (text: string): boolean =>
  z.regexes.ipv4.test(text) || (/^[\da-f:.]+$/i.test(text) && URL.canParse(`http://[${text}]`));

export const ipAddress = parsed(
  "an IPv4 or IPv6 address",
  (typed) => isAddress(typed) ? typed.toLowerCase() : undefined,
);

export const network = parsed("an address, or a network such as 10.0.0.0/8", (typed) => {
  const [, address = "", bits = "0"] = /^([^/]+)(?:\/(\d{1,3}))?$/.exec(typed) ?? [];
  const sound = isAddress(address) && Number(bits) <= (address.includes(":") ? 128 : 32);
  return sound ? typed.toLowerCase() : undefined;
});
