import * as fs from "node:fs";
import { changes } from "../../src/envoy/sync/engine/folder.ts";

/** By path: a file's mode and text, a folder's mode, or a link's target. */
export function contentsOf(root, folder = "") {
  const found = {};
  for (const name of fs.readdirSync(`${root}/${folder}`).sort()) {
    const [path, place] = [folder + name, `${root}/${folder}${name}`];
    if (path === ".muster") continue;
    const info = fs.lstatSync(place);
    const mode = (info.mode & 0o777).toString(8);
    if (info.isSymbolicLink()) found[path] = `-> ${fs.readlinkSync(place)}`;
    else if (info.isFile()) found[path] = `${mode} ${fs.readFileSync(place, "utf8")}`;
    else Object.assign(found, { [path]: mode }, contentsOf(root, `${path}/`));
  }
  return found;
}

/** A synced folder of this process, as another host sees it. */
export function peerOf(folder) {
  return {
    since: (cursor) => Promise.resolve(changes.parse(structuredClone(folder().since(cursor)))),
    read: (wanted, offset) => folder().read(wanted, offset),
  };
}

/** The paths under a folder that have some text in their name or their content. */
export function filesWith(root, text) {
  return fs.readdirSync(root, { recursive: true }).filter((path) => {
    const place = `${root}/${path}`;
    try {
      return path.includes(text) ||
        fs.lstatSync(place).isFile() && fs.readFileSync(place).includes(text);
    } catch (error) {
      if (error.code !== "ENOENT") throw error;
    }
  });
}
