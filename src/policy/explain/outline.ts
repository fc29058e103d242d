import { dirname } from "node:path/posix";
import type { TreeNode } from "../../contract/config_trace.ts";
import { slicer } from "../../lib/timers.ts";
import { assignmentOf, commonsOf } from "../assignment.ts";
import type { MatchBlock } from "../tree/hosts.ts";
import type { Tree } from "../tree/load.ts";

/** `hosts/` as a tree of folders, match blocks and overrides, with what each gives. */
export async function outlineOf(tree: Tree): Promise<TreeNode> {
  const folders = new Map<string, TreeNode>();
  const folder = (dir: string): TreeNode => {
    let node = folders.get(dir);
    if (node) return node;
    folders.set(dir, node = folderNode(tree, dir));
    if (dir.includes("/")) folder(dirname(dir)).children.push(node);
    return node;
  };
  const pause = slicer();
  for (const block of tree.blocks) {
    folder(dirname(block.source)).children.push(blockNode(tree, block));
    await pause();
  }
  for (const dir of tree.commons.keys()) folder(dir);
  return folder("hosts");
}

function folderNode(tree: Tree, dir: string): TreeNode {
  const common = tree.commons.get(dir);
  return {
    dir,
    file: common?.source ?? "",
    match: "",
    environment: "",
    roles: [],
    configcrates: common?.configcrates ?? [],
    total: [...new Set(commonsOf(tree, dir).flatMap(({ configcrates }) => configcrates))],
    excluded: [],
    children: [],
  };
}

function blockNode(tree: Tree, block: MatchBlock): TreeNode {
  const { configcrates, excluded } = assignmentOf(tree, block);
  return {
    dir: dirname(block.source),
    file: block.source,
    match: block.override?.hostname ?? block.match.join(","),
    environment: block.environment ?? "",
    roles: block.roles,
    configcrates: (block.override ?? block).configcrates,
    total: [...configcrates.keys()],
    excluded,
    children: [...block.overrides.values()].map((own) => blockNode(tree, own)),
  };
}
