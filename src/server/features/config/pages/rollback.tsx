import undo from "lucide-static/icons/undo-2.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import {
  type Action,
  Dialog,
  type Html,
  may,
  type Outcome,
  path,
  plural,
  t,
} from "../../../console/mod.ts";

export function RollbackDialog(
  { version, label, look }: { version: number; label: string; look?: string },
): Html | null {
  return !may(api.rollbackConfig) ? null : (
    <Dialog
      label={label}
      icon={undo}
      look={look}
      danger
      title={t("Roll back to version {n}?", { n: version })}
      action={path`/config/rollback/${version}`}
      submit={t("Roll back")}
    >
      <p>
        {t(
          "Its tree is served again as a new version, and goes to every host at once. What later versions added stays on the hosts, as orphans.",
        )}
      </p>
    </Dialog>
  );
}

export const rollbackAction: Action = {
  path: "/config/rollback/:version",
  needs: api.rollbackConfig,
  async act({ api, param, caller }): Promise<Outcome> {
    const { rolled_back_to: version, affected_envoys } = await api.rollbackConfig({
      version: param("version"),
      origin: `console:${caller.name}`,
    });
    return {
      go: "/config/publishes",
      notice: plural(affected_envoys, [
        "Rolled back to version {version}, which changes {n} host.",
        "Rolled back to version {version}, which changes {n} hosts.",
      ], { version }),
    };
  },
};
