import type { Html } from "../page.ts";
import { t } from "../words.ts";
import { Card } from "./layout.tsx";

/** The grammar of targets, beside a form that asks for one. */
export function TargetHelp(): Html {
  const examples = {
    "web-*": t("Hosts by name"),
    "tag:canary": t("Hosts by tag"),
    "os.family=debian": t("Hosts by trait"),
    "web-*,db-*": t("Both"),
    "web-*,&tag:eu": t("Only those that are also this"),
    "web-*,!web-01": t("All but this"),
  };
  return (
    <Card title={t("Targets")}>
      <dl class="facts">
        {Object.entries(examples).map(([target, meaning]) => (
          <div>
            <dt>
              <code>{target}</code>
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
    </Card>
  );
}
