import { api } from "../../../../contract/api.ts";
import type { DefinitionsView } from "../../../../contract/definitions.ts";
import { MusterError } from "../../../../lib/errors.ts";
import {
  type Action,
  Card,
  Chips,
  Facts,
  Input,
  type Outcome,
  type Page,
  Params,
  path,
  plural,
  Post,
  readParams,
  t,
  TargetHelp,
  type View,
  type Visit,
} from "../../../console/mod.ts";

export const startPage: Page = {
  path: "/workflows/new",
  needs: api.runWorkflow,
  async show(visit): Promise<View> {
    const { name, description, target, params, steps } = await definitionOf(
      visit,
      visit.query("name") ?? "",
    );
    return {
      title: t("Run {name}", { name }),
      about: description,
      crumbs: [{ label: t("Workflows"), href: "/workflows" }],
      body: (
        <div class="columns lopsided">
          <Card>
            <Post action="/workflows/preview" submit={t("Preview")} values={{ name }}>
              <Facts facts={[[t("Steps"), <Chips names={steps} />]]} />
              <Input
                label={t("Target")}
                class="mono"
                name="target"
                value={visit.query("target") ?? target ?? ""}
                hint={t("A step that names its own target keeps it.")}
              />
              <Params defaults={params} />
            </Post>
          </Card>
          <TargetHelp />
        </div>
      ),
    };
  },
};

export const startActions: Action[] = [{
  path: "/workflows/preview",
  needs: api.runWorkflow,
  async act(visit, form): Promise<Outcome> {
    const definition = await definitionOf(visit, form.text("name"));
    const target = form.optional("target") ?? definition.target;
    const hosts = target && (await visit.api.matchTarget({ target })).hostnames;
    const submit = hosts
      ? plural(hosts.length, ["Run on {n} host", "Run on {n} hosts"])
      : t("Run {name}", { name: definition.name });
    return {
      title: t("Preview"),
      show: (
        <Post action="/workflows" submit={submit} values={Object.fromEntries(form.fields)}>
          <Facts
            facts={[[t("Steps"), <Chips names={definition.steps} />], [
              t("Hosts"),
              hosts && <Chips names={hosts} most={60} />,
            ]]}
          />
          <small>{t("A step that names its own target keeps it.")}</small>
        </Post>
      ),
    };
  },
}, {
  path: "/workflows",
  needs: api.runWorkflow,
  async act(visit, form): Promise<Outcome> {
    const { name, params } = await definitionOf(visit, form.text("name"));
    const { id } = await visit.api.runWorkflow({
      name,
      target: form.optional("target"),
      params: readParams(form, params),
      operator: visit.caller.name,
    });
    return { go: path`/workflows/${id}` };
  },
}];

async function definitionOf(
  { api }: Visit,
  name: string,
): Promise<DefinitionsView["workflows"][number]> {
  const found = (await api.listDefinitions()).workflows.find((own) => own.name === name);
  if (found) return found;
  throw new MusterError("notFound", t("There is no workflow “{name}”.", { name }));
}
