import drive from "lucide-static/icons/hard-drive.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import {
  Card,
  type Child,
  Facts,
  type Item,
  type Pages,
  plural,
  t,
  withQuery,
} from "../../../console/mod.ts";
import { assetActions } from "./actions.tsx";
import { showAsset } from "./asset.tsx";
import { CERTIFICATES, showCertificate, showCertificates } from "./certificates.tsx";
import german from "./de.json" with { type: "json" };
import { assetPath, HOME } from "./frame.ts";
import { imageActions, IMAGES, showImages } from "./images.tsx";
import script from "./import.js" with { type: "text" };
import { showAssets } from "./list.tsx";

export const sandgorgonPages: Pages = {
  german,
  script,
  pages: [
    {
      path: HOME,
      needs: api.searchAssets,
      nav: { group: "fleet", order: 48, label: () => t("Bare metal"), icon: drive },
      show: showAssets,
    },
    { path: `${HOME}/assets/:id`, needs: api.assetReport, show: showAsset },
    { path: IMAGES, needs: api.listImages, show: showImages },
    { path: CERTIFICATES, needs: api.listWipeCertificates, show: showCertificates },
    { path: `${CERTIFICATES}/:id`, needs: api.getWipeCertificate, show: showCertificate },
  ],
  actions: [...assetActions, ...imageActions],
  attention: [{
    needs: api.searchAssets,
    async list({ api }): Promise<Item[]> {
      const { assets: [first], total } = await api.searchAssets({ state: "failed", limit: 1 });
      if (!first) return [];
      return [{
        tone: "warn",
        title: plural(total, [
          "{n} bare-metal machine has failed",
          "{n} bare-metal machines have failed",
        ]),
        detail: `${first.serial}: ${first.problem}`,
        href: withQuery(HOME, { state: "failed" }),
      }];
    },
  }],
  hostCards: [{
    needs: api.searchAssets,
    order: 80,
    async show({ api }, { id }): Promise<Child> {
      const { assets: [asset] } = await api.searchAssets({ envoy_id: id, limit: 1 });
      return asset && (
        <Card title={t("Bare metal")}>
          <Facts
            facts={[[t("Serial"), <a href={assetPath(asset)}>{asset.serial}</a>], [
              t("Location"),
              asset.location,
            ], ["BMC", asset.bmc_address]]}
          />
        </Card>
      );
    },
  }],
};
