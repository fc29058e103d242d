import { describeError } from "../../../lib/errors.ts";
import { skip } from "../../platform/checks.ts";
import type { Feature } from "../../platform/feature.ts";
import { assetRoutes } from "./asset_routes.ts";
import { bootAddress, BootListener } from "./boot/listener.ts";
import { bootRoutes, dhcpRoute } from "./boot/routes.ts";
import { Conductor } from "./conductor.ts";
import type { Deps } from "./deps.ts";
import { Editor } from "./editor.ts";
import { imageRoutes, Images } from "./images.ts";
import { importRoute } from "./import/route.ts";
import { Lifecycle } from "./lifecycle.ts";
import { machineRoutes } from "./machine_routes.ts";
import { moveRoutes } from "./move_routes.ts";
import { sandgorgonPages } from "./pages/mod.tsx";
import { busyAssets, countByState } from "./store.ts";
import { CERTIFICATE_KEY } from "./wipe/certificates.ts";
import { paperRoutes } from "./wipe/paper_routes.ts";

export { sandgorgonMigrations } from "./migrations.ts";

/** Bare metal, from delivery to certified wipe. */
export function createSandgorgon(deps: Deps): Feature {
  const { db, settings, metrics, clock, log } = deps;
  const [lifecycle, images] = [new Lifecycle(clock), new Images(deps)];
  const editor = new Editor({ ...deps, lifecycle });
  const conductor = new Conductor({ ...deps, lifecycle, images, editor });
  const check = { name: "sandgorgon", scope: "server" } as const;
  // These hold while it is off too, since it may be turned on again.
  const always: Feature = {
    keeps: [{ path: CERTIFICATE_KEY }],
    takeOver(tx, reason): void {
      for (const asset of busyAssets(tx)) conductor.fail(tx, asset, reason);
    },
  };
  if (!settings.sandgorgon.enabled) {
    return { ...always, checks: [{ ...check, run: () => skip("sandgorgon.enabled is off") }] };
  }

  const parts = {
    ...deps,
    lifecycle,
    images,
    editor,
    conductor,
    bootUrl: bootAddress(settings).url,
  };
  const forBooting = bootRoutes(parts);
  const listener = new BootListener(parts, forBooting);
  metrics.gauge("svc_assets", "Bare-metal assets, by state", {
    label: "state",
    read: () => countByState(db),
  });
  return {
    ...always,
    pages: sandgorgonPages,
    checks: [{ ...check, run: () => listener.finding }],
    routes: [
      ...assetRoutes(parts),
      ...moveRoutes(parts),
      ...imageRoutes(parts),
      ...forBooting,
      ...machineRoutes(parts),
      ...paperRoutes(parts),
      dhcpRoute(parts),
      importRoute(parts),
    ],
    async run(signal): Promise<void> {
      // Its turn begins by finishing an import that a restart cut short.
      const resumed = editor.alone(() => {}).catch((error) =>
        log.error("finishing an import failed", { error: describeError(error) })
      );
      await Promise.all([resumed, conductor.run(signal), listener.run(signal)]);
      lifecycle.watchers.close();
      await editor.alone(() => {}).catch(() => {});
    },
  };
}
