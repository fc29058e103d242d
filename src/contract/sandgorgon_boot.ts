/** Images, and what a machine fetches to boot one. */
import { z } from "zod/v4";
import { time } from "./fields.ts";
import { route } from "./route.ts";
import { textLine } from "./sandgorgon_assets.ts";
import { ASSET_TOKEN } from "./sandgorgon_disks.ts";

export const IMAGE_KINDS = ["preseed", "autoinstall", "kickstart", "wipe"] as const;
export const IMAGE_PARTS = ["kernel", "initrd", "iso"] as const;
export type ImagePart = typeof IMAGE_PARTS[number];

const givenFile = z.strictObject({
  path: z.string().min(1).max(1024).describe("Inside `sandgorgon.images_dir`"),
  sha256: z.string().toLowerCase().regex(/^[0-9a-f]{64}$/, "must be 64 hexadecimal digits"),
});
const imageFile = z.object({ ...givenFile.shape, size: z.int() });
export type ImageFile = z.output<typeof imageFile>;

const givenImage = z.strictObject({
  name: z.string().regex(/^\w[\w.-]{0,63}$/, "must be up to 64 letters, digits and . _ -"),
  kind: z.enum(IMAGE_KINDS),
  arch: z.enum(["amd64", "arm64"]).default("amd64"),
  kernel: givenFile,
  initrd: givenFile,
  iso: givenFile.optional().describe("Ubuntu's live server ISO, for `autoinstall`"),
  mirror: z.string().max(500)
    .regex(/^(https?:\/\/[\w.:[\]-]+(\/[\w.~%+/-]*)?)?$/, "must be a plain http or https URL")
    .default("").describe("Where packages come from. Required for `kickstart`."),
  kernel_args: textLine(1000).regex(
    /^(?!.*(\$\{|\\|(^| )(#|;( |$)|&&|\|\|)))/,
    "must hold nothing that iPXE would act on: ${, \\, or a word that starts with #, ;, && or ||",
  ).default(""),
  answers: z.string().max(65_536).default("")
    .describe(
      "Your own preseed lines, kickstart commands or autoinstall keys. They win over ours.",
    ),
});
export type GivenImage = z.output<typeof givenImage>;

const image = z.object({
  id: z.string(),
  name: z.string(),
  kind: z.enum(IMAGE_KINDS),
  arch: z.enum(["amd64", "arm64"]),
  kernel: imageFile,
  initrd: imageFile,
  iso: imageFile.optional(),
  mirror: z.string(),
  kernel_args: z.string(),
  answers: z.string(),
  created_by: z.string(),
  created_at: time,
});
export type Image = z.output<typeof image>;

const ipv4 = z.ipv4("must be an IPv4 address");
const dhcpQuery = z.object({
  format: z.enum(["dnsmasq", "isc"]).default("dnsmasq"),
  subnet: z.cidrv4("must be a network such as 10.0.0.0/24").optional()
    .describe("With `range`. Without them, there are only the lines to add to a configuration."),
  range: z.string().max(40).optional().describe("The addresses to lease: `10.0.0.100-10.0.0.200`"),
  router: ipv4.optional(),
  dns: ipv4.optional(),
  interface: z.string().regex(/^\w[\w.-]{0,14}$/, "must be an interface's name").optional()
    .describe("For dnsmasq"),
  tftp_root: z.string().regex(/^\/[\w./-]*$/, "must be an absolute path").max(500).optional()
    .describe("For dnsmasq. Default `/usr/lib/ipxe`."),
  tftp_server: ipv4.optional().describe("Default: dnsmasq itself, and for ISC this server"),
});
export type DhcpQuery = z.output<typeof dhcpQuery>;

const PLAIN = { contentType: "text/plain" };
const withToken = z.object({ token: z.string().optional().describe("The asset token") });

export const bootApi = {
  listImages: route({
    method: "GET",
    path: "/api/v1/sandgorgon/images",
    summary: "List the images that machines can boot",
    access: "fleet.read",
    response: z.object({ images: z.array(image) }),
  }),
  registerImage: route({
    method: "POST",
    path: "/api/v1/sandgorgon/images",
    summary: "Register an image whose files are on the server, by their checksums",
    access: "admin",
    body: givenImage,
    response: image,
    status: 201,
  }),
  deregisterImage: route({
    method: "DELETE",
    path: "/api/v1/sandgorgon/images/{id}",
    summary: "Deregister an image, by id or name. Its files are kept.",
    access: "admin",
    response: image,
  }),
  dhcpConfig: route({
    method: "GET",
    path: "/api/v1/sandgorgon/dhcp-config",
    summary: "A DHCP server's configuration that sends BIOS and UEFI machines here",
    access: "fleet.read",
    query: dhcpQuery,
    response: PLAIN,
  }),
  assetBootScript: route({
    method: "GET",
    path: "/api/v1/sandgorgon/boot/{id}",
    summary: "An asset's iPXE script. A person sees a placeholder where its token goes.",
    access: { ...ASSET_TOKEN, or: "fleet.read" },
    query: withToken,
    response: PLAIN,
  }),
  assetAnswers: route({
    method: "GET",
    path: "/api/v1/sandgorgon/preseed/{id}",
    summary: "The preseed, autoinstall or kickstart file of an asset that is being provisioned",
    access: { ...ASSET_TOKEN, or: "fleet.read" },
    query: withToken,
    response: PLAIN,
  }),
  assetShellScript: route({
    method: "GET",
    path: "/api/v1/sandgorgon/script/{id}",
    summary: "The shell script with which a booted machine enrols, or runs the wipe",
    access: ASSET_TOKEN,
    query: withToken,
    response: PLAIN,
  }),
  assetBootFile: route({
    method: "GET",
    path: "/api/v1/sandgorgon/files/{token}/{name}",
    summary: "A booting machine's `kernel`, `initrd`, `image.iso` or `muster-envoy`",
    access: ASSET_TOKEN,
    response: { contentType: "application/octet-stream" },
  }),
};
