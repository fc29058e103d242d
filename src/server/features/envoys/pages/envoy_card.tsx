import { api } from "../../../../contract/api.ts";
import type { EnvoyView } from "../../../../contract/envoys.ts";
import {
  Card,
  Chips,
  Dialog,
  Facts,
  hostPath,
  type Html,
  Input,
  may,
  t,
  Time,
  withQuery,
} from "../../../console/mod.ts";
import { LastSeen } from "./marks.tsx";

export function EnvoyCard({ envoy }: { envoy: EnvoyView }): Html {
  const { id, hostname: host, revoked } = envoy;
  const buttons = !revoked && (
    <>
      {may(api.setTags) && (
        <Dialog
          label={t("Edit tags")}
          look="small"
          title={t("Tags of {host}", { host })}
          action={hostPath(id, "tags")}
          submit={t("Save")}
        >
          <Input
            label={t("Tags")}
            name="tags"
            value={envoy.tags.join(", ")}
            hint={t("With commas or spaces between them. A target picks them with tag:NAME.")}
          />
        </Dialog>
      )}
      {may(api.revokeEnvoy) && (
        <Dialog
          label={t("Revoke")}
          look="small"
          danger
          title={t("Revoke {host}?", { host })}
          action={hostPath(id, "revoke")}
          submit={t("Revoke")}
        >
          <p>
            {t(
              "Its envoy is cut off for good, and its name becomes free. To come back, the host must enrol again.",
            )}
          </p>
        </Dialog>
      )}
    </>
  );
  return (
    <Card title={t("Envoy")} aside={buttons}>
      <Facts
        facts={[
          [t("Tags"), <Chips names={envoy.tags} href={(tag) => withQuery("/envoys", { tag })} />],
          [t("Address"), envoy.ipAddress && <code>{envoy.ipAddress}</code>],
          [t("Last seen"), <LastSeen envoy={envoy} />],
          [t("Last checked"), <Time at={envoy.lastRunAt} />],
          [t("Version"), envoy.agentVersion],
          [t("Enrolled"), <Time at={envoy.enrolledAt} as="full" />],
          [t("Certificate expires"), <Time at={envoy.certificateExpiresAt} />],
          ["ID", <code>{id}</code>],
        ]}
      />
    </Card>
  );
}
