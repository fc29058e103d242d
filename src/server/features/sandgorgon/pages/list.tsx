import drive from "lucide-static/icons/hard-drive.svg" with { type: "text" };
import plus from "lucide-static/icons/plus.svg" with { type: "text" };
import upload from "lucide-static/icons/upload.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import { ASSET_STATES, type AssetState } from "../../../../contract/sandgorgon_assets.ts";
import {
  Card,
  Chips,
  Dialog,
  Empty,
  Filters,
  type Html,
  Icon,
  Input,
  may,
  Modal,
  None,
  number,
  Output,
  Pager,
  paging,
  Select,
  Status,
  t,
  Table,
  type View,
  type Visit,
  withQuery,
} from "../../../console/mod.ts";
import { AssetInputs } from "./fields.tsx";
import { assetPath, framed, HOME, stateOf } from "./frame.ts";

export async function showAssets(visit: Visit): Promise<View> {
  const [q, tag, state] = [
    visit.query("q"),
    visit.query("tag"),
    visit.query("state") as AssetState,
  ];
  const { url, ...page } = paging(visit);
  const { assets, total, counts } = await visit.api.searchAssets({
    q,
    state,
    tag: tag ? [tag] : [],
    ...page,
  });
  const any = Object.values(counts).some(Boolean);
  return {
    ...framed(HOME),
    about: t("Machines, from delivery to certified wipe"),
    liveMs: 3000,
    actions: may(api.importAssets) && [
      <Dialog
        label={t("Add a machine")}
        icon={plus}
        title={t("Add a machine")}
        action={`${HOME}/add`}
        submit={t("Commission")}
      >
        <AssetInputs />
      </Dialog>,
      <ImportDialog />,
    ],
    body: [
      any && (
        <Filters submit={t("Search")}>
          <Input label={t("Serial, model, location or address")} name="q" type="search" value={q} />
          <Select
            label={t("State")}
            name="state"
            value={state}
            options={[
              ["", t("All")],
              ...ASSET_STATES.map((own) =>
                [own, `${stateOf(own).label} (${number(counts[own])})`] as const
              ),
            ]}
          />
          <Input label={t("Tag")} name="tag" value={tag} />
        </Filters>
      ),
      <Card flush>
        <Table
          label={t("Assets")}
          rows={assets}
          empty={any ? <Empty title={t("No machine matches")} /> : (
            <Empty
              icon={drive}
              title={t("No machine is known yet")}
              text={t("Import the list that came with a delivery, or add one machine.")}
            />
          )}
          columns={[
            {
              head: t("Serial"),
              cell: (asset) => <a class="name" href={assetPath(asset)}>{asset.serial}</a>,
            },
            { head: t("State"), cell: ({ state }) => <Status {...stateOf(state)} /> },
            {
              head: t("Model"),
              class: "wide fill",
              cell: (own) => `${own.manufacturer} ${own.model}`.trim() || <None />,
            },
            { head: t("Location"), class: "wide", cell: ({ location }) => location || <None /> },
            { head: t("Hostname"), class: "wide", cell: ({ hostname }) => hostname ?? <None /> },
            {
              head: t("Tags"),
              class: "wide",
              cell: ({ tags }) => (
                <Chips
                  names={tags}
                  most={3}
                  href={(tag) => withQuery(HOME, { tag })}
                />
              ),
            },
          ]}
        />
        <Pager url={url} {...page} total={total} />
      </Card>,
    ],
  };
}

/** `import.js` sends it, straight to the route. */
function ImportDialog(): Html {
  return (
    <>
      <button type="button" class="primary" data-opens aria-haspopup="dialog">
        <Icon svg={upload} />
        {t("Import")}
      </button>
      <Modal title={t("Import machines")}>
        <form
          class="form"
          data-imports={api.importAssets.path}
          data-summary={t("New: {created}. Changed: {updated}. Unchanged: {unchanged}.")}
          data-ignored={t("Ignored columns:")}
          data-row={t("Row")}
        >
          <Select
            label={t("Source")}
            name="source"
            options={[["csv", "CSV"], ["netbox", "NetBox"], ["snipeit", "Snipe-IT"]]}
          />
          <Input
            label={t("File")}
            name="file"
            type="file"
            required
            hint={t("Only its serial column is required. All rows are imported, or none.")}
          />
          <div class="preview" role="status" hidden>
            <Output text="" />
          </div>
          <p class="refusal" role="alert" hidden />
          <div class="buttons">
            <button type="button" data-closes>{t("Cancel")}</button>
            <button type="submit" value="true">{t("Dry run")}</button>
            <button type="submit" value="false" class="primary">{t("Import")}</button>
          </div>
        </form>
      </Modal>
    </>
  );
}
