import { api } from "../../../../contract/api.ts";
import type { Asset } from "../../../../contract/sandgorgon_assets.ts";
import { formatBytes } from "../../../../lib/bytes.ts";
import {
  Banner,
  Card,
  type Child,
  Chips,
  Facts,
  Host,
  may,
  path,
  sentence,
  StateBadge,
  Status,
  t,
  Table,
  Time,
  type View,
  type Visit,
  withQuery,
} from "../../../console/mod.ts";
import { assetButtons, PowerButtons } from "./buttons.tsx";
import { Disks, WipedDisks } from "./disks.tsx";
import { HOME, stateOf } from "./frame.ts";

const MOST_EVENTS = 200;

export async function showAsset(visit: Visit): Promise<View> {
  const { asset, events, certificates } = await visit.api.assetReport({ id: visit.param("id") });
  const { id, inventory, last_wipe, hostname, bmc_type, bmc_fingerprint: pin } = asset;
  const admin = may(api.commissionAsset);
  return {
    title: asset.serial,
    crumbs: [{ label: t("Bare metal"), href: HOME }],
    badge: <StateBadge {...stateOf(asset.state)} />,
    about: [`${asset.manufacturer} ${asset.model}`.trim(), asset.location].filter(Boolean).join(
      " · ",
    ),
    actions: admin && assetButtons(asset, (await visit.api.listImages()).images),
    liveMs: 2000,
    body: [
      standing(asset),
      <div class="columns">
        <Card title={t("Machine")}>
          <Facts
            facts={[
              [t("Hostname"), hostname && asset.envoy_id ? <Host name={hostname} /> : hostname],
              [t("MAC addresses"), <Chips names={asset.macs} />],
              [t("Tags"), <Chips names={asset.tags} href={(tag) => withQuery(HOME, { tag })} />],
              [t("Processors"), inventory?.cpus && `${inventory.cpus} × ${inventory.cpu_model}`],
              [t("Memory"), inventory?.memory && formatBytes(inventory.memory)],
              ["Firmware", inventory?.bios_version],
              [
                t("Wipe certificates"),
                certificates.length > 0 && certificates.map((own) => (
                  <p>
                    <a href={path`/sandgorgon/certificates/${own.id}`}>
                      <Time at={own.issued_at} as="full" />
                    </a>
                  </p>
                )),
              ],
            ]}
          />
        </Card>
        <Card title="BMC" aside={admin && bmc_type !== "manual" && <PowerButtons asset={asset} />}>
          <Facts
            facts={[
              [t("Type"), { redfish: "Redfish", ipmi: "IPMI", manual: t("By hand") }[bmc_type]],
              [t("Address"), asset.bmc_address],
              [t("User"), asset.bmc_username],
              [t("Pinned certificate"), pin && <code title={pin}>{pin.slice(0, 16)}…</code>],
            ]}
          />
        </Card>
      </div>,
      last_wipe.length > 0
        ? (
          <Card title={t("The last wipe")} flush>
            <WipedDisks disks={last_wipe} />
          </Card>
        )
        : inventory && inventory.disks.length > 0 && (
          <Card title={t("Disks")} flush>
            <Disks disks={inventory.disks} />
          </Card>
        ),
      <Card
        title={t("History")}
        flush
        aside={<a href={path`/api/v1/sandgorgon/report/${id}/html`}>{t("Printable report")}</a>}
      >
        <Table
          label={t("History")}
          rows={events.slice(-MOST_EVENTS).reverse()}
          columns={[
            { head: t("When"), class: "wide muted", cell: ({ at }) => <Time at={at} as="full" /> },
            { head: t("State"), cell: ({ to }) => to && <Status {...stateOf(to)} busy={false} /> },
            { head: t("Event"), class: "fill", cell: ({ message }) => message },
            { head: t("By"), class: "wide muted", cell: ({ actor }) => actor },
          ]}
        />
      </Card>,
    ],
  };
}

function standing({ problem, work, bmc_type }: Asset): Child {
  if (problem) return <Banner tone="warn">{sentence(problem)}</Banner>;
  if (!work) return null;
  const phases = {
    preparing: t("Checking the machine and its image."),
    waiting: !work.image
      ? t("Waiting for the wipe to be run on it.")
      : bmc_type === "manual"
      ? t("Boot it from the network now.")
      : t("Waiting for it to boot from the network."),
    booted: t("It has booted, and is at work."),
    installed: t("Installed. Waiting for its first check-in."),
  };
  return <Banner tone="info">{phases[work.phase]} {work.progress}</Banner>;
}
