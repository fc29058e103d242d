/** Images are known by their checksums. A file that no longer has its own is never booted. */
import { isAbsolute, relative, resolve } from "node:path";
import { api } from "../../../contract/api.ts";
import {
  type GivenImage,
  type Image,
  IMAGE_PARTS,
  type ImageFile,
} from "../../../contract/sandgorgon_boot.ts";
import { timestamp } from "../../../lib/clock.ts";
import { sha256OfFile } from "../../../lib/digest.ts";
import { MusterError } from "../../../lib/errors.ts";
import { didYouMean } from "../../../lib/suggest.ts";
import { clip, listSome } from "../../../lib/text.ts";
import { handle, type Handler } from "../../platform/http/handler.ts";
import { ownAutoinstall } from "./boot/answers.ts";
import type { Deps } from "./deps.ts";
import { busyAssets } from "./store.ts";

export class Images {
  readonly #digests = new Map<string, { stamp: string; digest: Promise<string> }>();

  constructor(private readonly deps: Deps) {}

  /** Oldest first. */
  list(): Image[] {
    return this.deps.db.all<{ image: string }>("SELECT image FROM boot_images ORDER BY rowid")
      .map(({ image }) => JSON.parse(image));
  }

  /** By id or name. Throws a 404. */
  require(reference: string): Image {
    const sql = "SELECT image FROM boot_images WHERE id = ?1 OR name = ?1";
    const row = this.deps.db.get<{ image: string }>(sql, reference);
    if (row) return JSON.parse(row.image);
    const name = clip(reference, 64);
    const suggestion = didYouMean(name, this.list().map(({ name }) => name));
    throw new MusterError("notFound", `there is no image "${name}"${suggestion}`);
  }

  /** Throws unless each of an image's files is as it was registered. */
  async verify(image: Image): Promise<void> {
    for (const part of IMAGE_PARTS) if (image[part]) await this.pathOf(image[part]);
  }

  /** Where a file is, if it has its checksum. It is read again only once it has changed. */
  async pathOf(
    file: Omit<ImageFile, "size">,
    status: "invalid" | "conflict" = "conflict",
  ): Promise<string> {
    const folder = resolve(this.deps.root, this.deps.settings.sandgorgon.images_dir);
    const refuse = (why: string): MusterError => new MusterError(status, `${file.path} ${why}`);
    const path = await Deno.realPath(resolve(folder, file.path)).catch(() => undefined);
    const inside = path && relative(await Deno.realPath(folder).catch(() => folder), path);
    if (!path || !inside || isAbsolute(inside) || /^\.\.([\\/]|$)/.test(inside)) {
      throw refuse(`is not in ${folder} (sandgorgon.images_dir)`);
    }
    const { isFile, ino, size, ctime, mtime } = await Deno.stat(path);
    if (!isFile) throw refuse("is not a file");
    const stamp = `${ino} ${size} ${ctime?.getTime()} ${mtime?.getTime()}`;
    if (this.#digests.get(path)?.stamp !== stamp) {
      const digest = sha256OfFile(path);
      digest.catch(() => this.#digests.delete(path));
      this.#digests.set(path, { stamp, digest });
    }
    const actual = await this.#digests.get(path)!.digest;
    if (actual === file.sha256) return path;
    throw refuse(`has the SHA-256 ${actual}, and should have ${file.sha256}`);
  }
}

export function imageRoutes({ db, images, clock }: Deps & { images: Images }): Handler[] {
  const measured = async (file: GivenImage["kernel"]): Promise<ImageFile> => (
    { ...file, size: (await Deno.stat(await images.pathOf(file, "invalid"))).size }
  );
  return [
    handle(api.listImages, () => ({ images: images.list() })),

    handle(api.registerImage, async ({ body, caller }) => {
      requireFitting(body);
      const image: Image = {
        id: crypto.randomUUID(),
        ...body,
        kernel: await measured(body.kernel),
        initrd: await measured(body.initrd),
        iso: body.iso && await measured(body.iso),
        created_by: caller.name,
        created_at: timestamp(clock()),
      };
      const { id, name, kind, kernel, initrd, iso } = image;
      db.write((tx) => {
        const sql = "INSERT OR IGNORE INTO boot_images VALUES (?, ?, ?)";
        if (tx.run(sql, id, name, JSON.stringify(image)) === 0) {
          throw new MusterError("conflict", `there is already an image named ${name}`);
        }
        tx.audit(caller, "image.register", `${name} (${kind})`, { id, kernel, initrd, iso });
      });
      return image;
    }),

    handle(api.deregisterImage, ({ params, caller }) =>
      db.write((tx) => {
        const image = images.require(params.id);
        const users = busyAssets(tx).filter(({ work }) => work.image === image.name);
        if (users.length > 0) {
          const serials = listSome(users.map(({ serial }) => serial));
          throw new MusterError("conflict", `the image ${image.name} is in use by ${serials}`);
        }
        tx.run("DELETE FROM boot_images WHERE id = ?", image.id);
        tx.audit(caller, "image.deregister", image.name, { id: image.id });
        return image;
      })),
  ];
}

/** Each kind needs some fields, and would ignore others. */
function requireFitting(image: GivenImage): void {
  const { kind } = image;
  const rules: [field: "iso" | "mirror" | "answers", needed: boolean, allowed: boolean][] = [
    ["iso", kind === "autoinstall", kind === "autoinstall"],
    ["mirror", kind === "kickstart", kind !== "wipe"],
    ["answers", false, kind !== "wipe"],
  ];
  for (const [field, needed, allowed] of rules) {
    if (image[field] ? allowed : !needed) continue;
    const fault = needed ? "is required for" : "does not apply to";
    throw new MusterError("invalid", `"${field}" ${fault} an image of the kind ${kind}`);
  }
  if (image.mirror && !URL.canParse(image.mirror)) {
    throw new MusterError("invalid", '"mirror" must be a plain http or https URL');
  }
  if (kind === "autoinstall") ownAutoinstall(image.answers);
}
