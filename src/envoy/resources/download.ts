import { download } from "../../policy/resources/download.ts";
import { checkFile } from "./file.ts";
import { checkFetched } from "./fs/fetched.ts";
import { type Change, provider } from "./provider.ts";
import { fetchChecked, shownUrl } from "./system/fetch.ts";

export const downloadProvider = provider(download, {
  watches: ({ path }) => [path],

  async check(attributes, host): Promise<Change | undefined> {
    const { state, url, checksum, headers } = attributes;
    if (state === "absent") return checkFile(attributes, undefined, host);
    if (!url || !checksum) throw new Error('"url" and "checksum" are required');
    return await checkFetched(attributes, host, {
      checksum,
      origin: shownUrl(url),
      async fetch(write): Promise<void> {
        for await (const chunk of fetchChecked({ url, headers, checksum }, host)) write(chunk);
      },
    });
  },
});
