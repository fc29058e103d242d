import icon from "lucide-static/icons/database.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import { formatBytes } from "../../../../lib/bytes.ts";
import {
  Banner,
  Card,
  Facts,
  number,
  type Outcome,
  Output,
  type Pages,
  PostButton,
  t,
  Table,
  type View,
} from "../../../console/mod.ts";
import german from "./de.json" with { type: "json" };

export const databasePages: Pages = {
  german,
  pages: [{
    path: "/database",
    needs: api.databaseStats,
    async show({ api }): Promise<View> {
      const { file_size, wal_size, free_pages, page_size, tables } = await api.databaseStats();
      return {
        title: t("Database"),
        crumbs: [{ label: t("Health"), href: "/health" }],
        actions: [
          <PostButton action="/database/check" label={t("Check its integrity")} icon={icon} />,
          <PostButton action="/database/vacuum" label={t("Give back free space")} />,
        ],
        body: [
          <Card>
            <Facts
              across
              facts={[
                [t("File"), formatBytes(file_size)],
                [t("Write-ahead log"), formatBytes(wal_size)],
                [t("Free space in the file"), formatBytes(free_pages * page_size)],
              ]}
            />
          </Card>,
          <Card flush>
            <Table
              label={t("Database")}
              rows={Object.entries(tables).sort(([, a], [, b]) => b - a)}
              columns={[
                { head: t("Table"), class: "fill", cell: ([name]) => <code>{name}</code> },
                { head: t("Rows"), class: "end", cell: ([, rows]) => number(rows) },
              ]}
            />
          </Card>,
        ],
      };
    },
  }],
  actions: [{
    path: "/database/check",
    needs: api.databaseIntegrity,
    async act({ api }): Promise<Outcome> {
      const found = await api.databaseIntegrity();
      return {
        title: t("Database"),
        show: found.ok
          ? <Banner tone="good">{t("SQLite finds nothing wrong.")}</Banner>
          : <Output tone="bad" text={JSON.stringify(found, null, 2)} />,
      };
    },
  }, {
    path: "/database/vacuum",
    needs: api.vacuumDatabase,
    async act({ api }): Promise<Outcome> {
      const size = formatBytes((await api.vacuumDatabase()).reclaimed);
      return { notice: t("{size} went back to the disk.", { size }) };
    },
  }],
};
