import braces from "lucide-static/icons/braces.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import {
  Badge,
  Card,
  Copyable,
  Empty,
  Filters,
  Fold,
  type Html,
  Input,
  type Pages,
  t,
  type Tone,
  type View,
} from "../../../console/mod.ts";
import german from "./de.json" with { type: "json" };
import { type Operation, operationsOf } from "./operations.ts";
import styles from "./reference.css" with { type: "text" };
import { Fields } from "./schema.tsx";

const TONES: Record<string, Tone> = { GET: "info", POST: "good", PUT: "warn", DELETE: "bad" };

export const systemPages: Pages = {
  german,
  styles,
  pages: [{
    path: "/reference",
    needs: api.openApi,
    nav: { group: "help", order: 20, label: () => t("REST API"), icon: braces },
    async show({ api, query, url }): Promise<View> {
      const text = query("route")?.toLowerCase() ?? "";
      const operations = operationsOf(await api.openApi())
        .filter(({ method, path, summary }) =>
          `${method} ${path} ${summary}`.toLowerCase().includes(text)
        );
      const areas = Map.groupBy(
        operations,
        ({ path }) => /^(?:\/api\/v1)?\/([\w-]+)/.exec(path)![1]!,
      );
      return {
        title: t("REST API"),
        about: t("Everything that this console does, a script can do with a token."),
        actions: (
          <a class="button" href="/api/v1/openapi.json" download="openapi.json">
            {t("OpenAPI document")}
          </a>
        ),
        body: [
          <Filters submit={t("Search")}>
            <Input
              label={t("Path or purpose")}
              name="route"
              value={query("route")}
              placeholder="maintenance"
            />
          </Filters>,
          [...areas].sort(([a], [b]) => a.localeCompare(b)).map(([area, own]) => (
            <Card title={area} flush>
              {own.map((operation) => <Route operation={operation} origin={url.origin} />)}
            </Card>
          )),
          operations.length === 0 && (
            <Card>
              <Empty icon={braces} title={t("No route matches")} />
            </Card>
          ),
        ],
      };
    },
  }],
};

function Route({ operation, origin }: { operation: Operation; origin: string }): Html {
  const { id, method, path, summary, access, query, body, response } = operation;
  const line = (
    <span class="route-line">
      <Badge tone={TONES[method]}>{method}</Badge>
      <code>{path}</code>
      <span class="muted clip wide" lang="en">{summary}</span>
      <span class="chip wide">{access}</span>
    </span>
  );
  const curl = [
    `curl --cacert ca.pem${method === "GET" ? "" : ` -X ${method}`}`,
    access !== "public" && `-H "Authorization: Bearer $MUSTER_TOKEN"`,
    body && (body.type === "application/json" ? "--json @body.json" : "--data-binary @body"),
    origin + path.replace(/\{(\w+)\}/g, (_, name: string) => name.toUpperCase()),
  ];
  return (
    <Fold id={id} summary={line}>
      <p>
        <span lang="en">{summary.replace(/\.?$/, ".")}</span>{" "}
        <span class="muted">{t("Access: {access}", { access })}</span>
      </p>
      {query && <Fields title={t("Query")} schema={query} input />}
      {body && <Fields title={`${t("Request")} · ${body.type}`} schema={body.schema} input />}
      <Fields
        title={`${t("Response")} · ${response.status} · ${response.type}`}
        schema={response.schema}
      />
      <Copyable text={curl.filter(Boolean).join(" ")} />
    </Fold>
  );
}
