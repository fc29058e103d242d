import type { ConfigStatus } from "../../../../contract/config.ts";
import { Card, type Html, Meter, percent, t } from "../../../console/mod.ts";

/** How far the version being served has got. */
export function Reach({ status: { version, envoys } }: { status: ConfigStatus }): Html | null {
  const label = t("{current} of {total} hosts have run version {version}", { ...envoys, version });
  return envoys.total === 0 ? null : (
    <Card>
      <div class="stack close">
        <div class="row">
          <b class="grow">{label}</b>
          <span class="muted">{percent(envoys.current, envoys.total)}</span>
        </div>
        <Meter
          label={label}
          parts={[{ tone: "good", size: envoys.current }]}
          total={envoys.total}
        />
      </div>
    </Card>
  );
}
