/** The styles, script, font and images of the console. All but the branding are embedded. */
import { resolve } from "node:path";
import inter from "@fontsource-variable/inter/files/inter-latin-wght-normal.woff2" with {
  type: "bytes",
};
import idiomorph from "idiomorph/dist/idiomorph.min.js" with { type: "text" };
import { formatBytes, MIB } from "../../lib/bytes.ts";
import { sha256 } from "../../lib/digest.ts";
import { describeError, MusterError } from "../../lib/errors.ts";
import type { Settings } from "../platform/settings/schema.ts";
import controlsScript from "./browser/controls.js" with { type: "text" };
import formsScript from "./browser/forms.js" with { type: "text" };
import liveScript from "./browser/live.js" with { type: "text" };
import { imageType, INERT_HEADERS } from "./images.ts";
import mark from "./mark.svg" with { type: "text" };
import type { Pages } from "./page.ts";
import base from "./styles/base.css" with { type: "text" };
import code from "./styles/code.css" with { type: "text" };
import content from "./styles/content.css" with { type: "text" };
import controls from "./styles/controls.css" with { type: "text" };
import marks from "./styles/marks.css" with { type: "text" };
import shell from "./styles/shell.css" with { type: "text" };
import sidebar from "./styles/sidebar.css" with { type: "text" };
import tables from "./styles/tables.css" with { type: "text" };

/** Where two rules weigh the same, the later wins. */
const STYLES = [base, sidebar, shell, tables, marks, content, controls, code];

interface Asset {
  type: string;
  body: string | Uint8Array;
}

type Name = "console.css" | "console.js" | "inter.woff2" | "logo" | "favicon";

export class Assets {
  readonly #assets: Record<Name, Asset>;
  /** In every address, so that browsers keep the files until one changes. */
  readonly version: string;

  constructor(features: Pages[], root: string, branding: Settings["branding"]) {
    const styles = [...STYLES, ...features.map((own) => own.styles)];
    const scripts = [controlsScript, formsScript, liveScript, ...features.map((own) => own.script)]
      .filter(Boolean).map((script) => `{\n${script}}`);
    const image = (key: "logo_path" | "favicon_path"): Asset =>
      branding[key]
        ? readImage(resolve(root, branding[key]), `branding.${key}`)
        : { type: "image/svg+xml", body: mark };
    this.#assets = {
      "console.css": { type: "text/css; charset=utf-8", body: styles.join("") },
      "console.js": {
        type: "text/javascript; charset=utf-8",
        body: [idiomorph, ...scripts].join(";\n"),
      },
      "inter.woff2": { type: "font/woff2", body: inter },
      logo: image("logo_path"),
      favicon: image("favicon_path"),
    };
    const digests = Object.values(this.#assets).map(({ body }) => sha256(body));
    this.version = sha256(digests.join()).slice(0, 12);
  }

  href(name: Name): string {
    return `/assets/${this.version}/${name}`;
  }

  respond(pathname: string): Response | undefined {
    const found = Object.entries(this.#assets)
      .find(([name]) => pathname === `/assets/${this.version}/${name}`)?.[1];
    return found && new Response(found.body as BodyInit, {
      headers: {
        ...INERT_HEADERS,
        "content-type": found.type,
        "cache-control": "public, max-age=31536000, immutable",
      },
    });
  }
}

function readImage(path: string, setting: string): Asset {
  try {
    const type = imageType(path);
    if (!type) throw new Error("its name must end in .svg, .png, .jpg, .webp, .gif or .ico");
    if (Deno.statSync(path).size > MIB) throw new Error(`it may be at most ${formatBytes(MIB)}`);
    return { type, body: Deno.readFileSync(path) };
  } catch (cause) {
    throw new MusterError("invalid", `cannot use ${path} (${setting}): ${describeError(cause)}`);
  }
}
