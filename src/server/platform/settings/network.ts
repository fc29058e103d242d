import ipaddr from "ipaddr.js";
import { z } from "zod/v4";
import { asText, parsed } from "../../../lib/scalars.ts";

/** Strict, because the library would also read `10/8` and `010.0.0.0/8`, and not as meant. */
export const network = parsed("a network such as 10.0.0.0/8", (text) => {
  const valid = z.cidrv4().safeParse(text).success || z.cidrv6().safeParse(text).success;
  return valid ? ipaddr.parseCIDR(text) : undefined;
});

export function inNetworks(networks: readonly z.output<typeof network>[], ip: string): boolean {
  const address = ipaddr.process(ip);
  return networks.some((cidr) => cidr[0].kind() === address.kind() && address.match(cidr));
}

export function isLoopback(host: string): boolean {
  return host === "localhost" ||
    (ipaddr.isValid(host) && ipaddr.process(host).range() === "loopback");
}

/** A web address, as typed. */
export const webUrl = parsed("an http or https URL", (text) => {
  return /^https?:$/.test(URL.parse(text)?.protocol ?? "") ? text : undefined;
});

/** Where the server sends requests. No error repeats it: a webhook's address is its password. */
export const serviceUrl = asText(
  z.string().trim()
    .refine((text) => /^https?:$/.test(URL.parse(text)?.protocol ?? ""), {
      error: "must be an http or https URL",
      abort: true,
    })
    .refine((text) => !new URL(text).username, "must not hold a user name or a password"),
);
