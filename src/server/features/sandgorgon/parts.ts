import type { Conductor } from "./conductor.ts";
import type { Deps } from "./deps.ts";
import type { Editor } from "./editor.ts";
import type { Images } from "./images.ts";
import type { Lifecycle } from "./lifecycle.ts";

/** What the routes work with. */
export interface Parts extends Deps {
  lifecycle: Lifecycle;
  editor: Editor;
  images: Images;
  conductor: Conductor;
  /** Where booting machines reach this server. */
  bootUrl: string;
}
