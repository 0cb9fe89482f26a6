/** What a check did not read, by subtraction: every source that there is, less those it checked. */
import { dirname, join, relative } from "node:path";

import { whyUnread } from "./components/unread.mjs";
import { Gaps } from "./gaps.mjs";
import { Ungenerated } from "./generators.mjs";
import { ancestors, isWithin, SCRIPT } from "./paths.mjs";

/**
 * @import { Verdict } from "./incremental.mjs"
 * @import { Project, Workspace } from "./workspace.mjs"
 */

const ELSEWHERE = "no part of this check; pass one as `project`";
const UNLISTED = "in no tsconfig; add to `include`";

/**
 * @param {Workspace} workspace
 * @param {string} folder the part of the workspace that the check answers for
 * @param {Map<Project, Verdict>} verdicts
 */
export async function gapsOfCheck(workspace, folder, verdicts) {
  const { inventory } = workspace;
  const builds = await workspace.builds();
  const projects = [...verdicts.keys()];
  const gaps = new Gaps();
  const read = new Set([...verdicts.values()].flatMap(({ checked }) => checked));
  for (const { skipped } of verdicts.values()) {
    for (const [path, cause] of skipped) if (!read.has(path)) gaps.add("skipped", cause, path);
  }
  for (const { skipped } of verdicts.values()) for (const path of skipped.keys()) read.add(path);
  for (const [project, verdict] of verdicts) {
    const ungenerated = new Ungenerated(workspace.disk, project, verdict);
    for (const path of verdict.checked) {
      const cause = inventory.files.has(path) && ungenerated.cause(path);
      if (cause) gaps.add("file", cause, path);
    }
  }

  const sources = inventory.sources.filter((path) => isWithin(folder, path));
  const unread = await unreadComponents(workspace, sources);
  for (const [path, cause] of unread) if (!gaps.has(path)) gaps.add("file", cause, path);
  const left = new Set(
    sources.filter((path) => !read.has(path) && !unread.has(path) && !builds.isOutput(path)),
  );

  // A variant that lists no other file, as tsconfig.build.json seldom does, is not worth naming.
  const listed = new Set();
  for (const config of inventory.configs(workspace.top)) {
    if (projects.some((project) => project.config === config)) continue;
    const own = [...(builds.configs.get(config)?.roots ?? [])].filter((path) => left.has(path));
    const isVariant = projects.some((project) => dirname(project.config) === dirname(config));
    const fresh = own.filter((path) => !listed.has(path));
    if (!isWithin(folder, config)) {
      const cause = `only in ${relative(workspace.root, config)}; pass that as \`project\``;
      for (const path of fresh) gaps.add("file", cause, path);
    } else if (!isVariant || fresh.length > 0) gaps.add("project", ELSEWHERE, config);
    for (const path of own) listed.add(path);
  }
  for (const path of left) if (!listed.has(path)) gaps.add("file", UNLISTED, path);
  return gaps;
}

/**
 * The components among these files that no compiler can read, each with the cause.
 * @param {Workspace} workspace
 * @param {string[]} files
 */
export async function unreadComponents(workspace, files) {
  const { inventory, compilers } = workspace;
  /** @type {Map<string, string>} */
  const unread = new Map();
  const components = files.filter((path) => !SCRIPT.test(path));
  if (components.length === 0) return unread;
  const configs = new Map(
    inventory
      .configs(workspace.top)
      .toReversed()
      .map((it) => [dirname(it), it]),
  );
  const { packages } = await workspace.builds();
  for (const path of components) {
    const config =
      ancestors(path).flatMap((folder) => configs.get(folder) ?? [])[0] ??
      join(packages.of(path).folder, "tsconfig.json");
    const home = dirname(config);
    const compiler = await (compilers.find(home) ? compilers.at(home) : workspace.compiler());
    const cause = whyUnread({ compiler, config }, path);
    if (cause) unread.set(path, cause);
  }
  return unread;
}
