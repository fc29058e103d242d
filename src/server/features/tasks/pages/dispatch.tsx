import { api } from "../../../../contract/api.ts";
import type { DefinitionsView } from "../../../../contract/definitions.ts";
import type { Dispatched } from "../../../../contract/tasks.ts";
import { MusterError } from "../../../../lib/errors.ts";
import {
  type Action,
  Card,
  Checkbox,
  Field,
  type Form,
  Input,
  Output,
  type Page,
  Params,
  path,
  Post,
  readParams,
  t,
  TargetHelp,
  type View,
  type Visit,
} from "../../../console/mod.ts";
import { preview } from "./preview.tsx";

export const dispatchPage: Page = {
  path: "/tasks/new",
  needs: api.dispatchTask,
  async show(visit): Promise<View> {
    const { query } = visit;
    const named = await definitionOf(visit, query("task"));
    return {
      title: named ? t("Run {name}", { name: named.name }) : t("Run a task"),
      about: named?.description,
      crumbs: [{ label: t("Tasks"), href: "/tasks" }],
      body: (
        <div class="columns lopsided">
          <Card>
            <Post action="/tasks/preview" submit={t("Preview")} values={{ task: named?.name }}>
              <Input
                label={t("Target")}
                class="mono"
                name="target"
                value={query("target") ?? named?.target ?? ""}
                placeholder="web-*"
                required
              />
              {named
                ? [
                  <Output text={named.command} />,
                  <Params defaults={named.params} />,
                  <small>{t("A field left empty below keeps what the definition says.")}</small>,
                ]
                : (
                  <Field
                    label={t("Command")}
                    hint={t("For each host's shell, as the envoy's user, who is usually root")}
                  >
                    <textarea
                      class="mono"
                      name="command"
                      rows={4}
                      placeholder="uptime"
                      spellcheck={false}
                      autocapitalize="off"
                      required
                    >
                      {query("command")}
                    </textarea>
                  </Field>
                )}
              <div class="fields">
                <Input
                  label={t("Timeout in seconds")}
                  name="timeout"
                  type="number"
                  min={1}
                  value={query("timeout")}
                  placeholder={named ? "" : "60"}
                />
                <Input
                  label={t("Hosts at a time")}
                  name="batchSize"
                  value={query("batchSize")}
                  hint={t("Such as 5 or 25%")}
                />
                <Input
                  label={t("Stop after failures")}
                  name="maxFailures"
                  value={query("maxFailures")}
                  hint={t("Such as 5 or 25%")}
                />
                <Input
                  label={t("Niceness")}
                  name="nice"
                  type="number"
                  min={0}
                  max={19}
                  value={query("nice")}
                />
              </div>
              <Input
                label={t("Health check")}
                class="mono"
                name="healthCheck"
                value={query("healthCheck")}
                hint={t("A command that must succeed on a batch before the next starts")}
              />
              <Checkbox
                name="force"
                label={t("Force: skip the server's guard against commands such as reboot")}
              />
            </Post>
          </Card>
          <TargetHelp />
        </div>
      ),
    };
  },
};

export const dispatchActions: Action[] = [{
  path: "/tasks/preview",
  needs: api.dispatchTask,
  act: async (visit, form) => preview(await dispatch(visit, form, true), "/tasks", form),
}, {
  path: "/tasks",
  needs: api.dispatchTask,
  act: async (visit, form) => ({ go: path`/tasks/${(await dispatch(visit, form, false)).id}` }),
}];

async function definitionOf(
  { api }: Visit,
  name: string | undefined,
): Promise<DefinitionsView["tasks"][number] | undefined> {
  if (!name) return undefined;
  const found = (await api.listDefinitions()).tasks.find((task) => task.name === name);
  if (found) return found;
  throw new MusterError("notFound", t("There is no task “{name}”.", { name }));
}

async function dispatch(visit: Visit, form: Form, dryRun: boolean): Promise<Dispatched> {
  const named = await definitionOf(visit, form.optional("task"));
  return visit.api.dispatchTask({
    ...named
      ? { taskName: named.name, params: readParams(form, named.params) }
      : { command: form.exact("command") },
    target: form.optional("target"),
    timeout: form.number("timeout"),
    nice: form.number("nice"),
    batchSize: form.optional("batchSize"),
    maxFailures: form.optional("maxFailures"),
    healthCheck: form.optional("healthCheck"),
    force: form.checked("force"),
    operator: visit.caller.name,
    dryRun,
  });
}
