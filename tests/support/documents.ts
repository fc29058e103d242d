import { formWithFile } from "../../src/client/multipart.ts";

export const fixture = (name) =>
  Deno.readFileSync(new URL(`../fixtures/documents/${name}`, import.meta.url));

/** The `upload` of a call. `links` are written as `framework:control`. */
export function form(filename, content, { links, ...fields } = {}) {
  const names = links?.map((link) => link.split(":"))
    .map(([framework, control_id]) => ({ framework, control_id }));
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
  return formWithFile({ filename, links: names && JSON.stringify(names), ...fields }, [bytes]);
}
