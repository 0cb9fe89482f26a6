/** What else an answer rests on, in sentences: a build that `tsc` sees otherwise, default options. */
import { dirname, relative } from "node:path";

import { grouped } from "./builds.mjs";
import { whyUnread } from "./components/unread.mjs";
import { Ungenerated } from "./generators.mjs";
import { DECLARATIONS, isWithin, SCRIPT } from "./paths.mjs";
import { isUnlisted } from "./workspace.mjs";

/**
 * @import { Builds } from "./builds.mjs"
 * @import { Verdict } from "./incremental.mjs"
 * @import { Package } from "./packages.mjs"
 * @import { Project, Workspace } from "./workspace.mjs"
 */

const NAMED = 3;
const SPECIFIER = /\b(?:from|import)\s*\(?\s*["']([^"'\n]+\.\w+)["']/g;

/**
 * For any answer about one file.
 * @param {Workspace} workspace
 * @param {Project} project
 * @param {string} path
 */
export async function fileCaveats(workspace, project, path) {
  const builds = await workspace.builds();
  const caveats = [];
  if (isUnlisted(project.config)) {
    const base = workspace.unlisted.of(builds).get(project.config)?.base;
    const options = base ? `the options of ${workspace.shown(base)}` : "default options";
    caveats.push(`No tsconfig lists this file, so it was read with ${options}.`);
  }
  const waits = new Ungenerated(workspace.disk, project).cause(path);
  if (waits) caveats.push(`This file is not fully typed: ${waits}.`);
  const imports = [...(workspace.disk.text(path) ?? "").matchAll(SPECIFIER)].map(
    ([, name]) => name,
  );
  const components = new Set(imports.filter((name) => !SCRIPT.test(name)));
  for (const [cause, names] of grouped(components, (name) => whyUnread(project, name))) {
    if (cause) caveats.push(`What it imports from ${listed(names)} has no types: ${cause}.`);
  }
  return [
    ...caveats,
    ...untracedBuilds(workspace, builds, project.compiler.open(project.config).files()),
  ];
}

/**
 * For the check of whole projects.
 * @param {Workspace} workspace
 * @param {Map<Project, Verdict>} verdicts
 */
export async function checkCaveats(workspace, verdicts) {
  const builds = await workspace.builds();
  const { packages } = builds;
  const projects = [...verdicts.keys()];
  const files = [...new Set([...verdicts.values()].flatMap((verdict) => verdict.files))];
  const caveats = [
    ...(await buildCaveats(workspace, projects, files)),
    ...untracedBuilds(workspace, builds, files),
  ];
  const trusted = new Set([...verdicts.values()].flatMap((verdict) => verdict.trusted));
  if (trusted.size > 0) {
    const files = listed([...trusted].map((path) => workspace.shown(path)));
    caveats.push(`With skipLibCheck, errors inside ${files} are not reported.`);
  }
  const unresolved = [...verdicts.values()]
    .flatMap((verdict) => verdict.unresolved)
    .map(({ file, specifier }) => `${JSON.stringify(specifier)} in ${workspace.shown(file)}`);
  if (unresolved.length > 0) {
    caveats.push(
      `The import of ${listed([...new Set(unresolved)])} does not resolve by the options of a ` +
        "dependant, which may lack its types. If that is another package, have it depend on this one.",
    );
  }
  const checked = new Set(projects.map(({ config }) => packages.of(config)));
  const outside = packages
    .dependantsOf(packages.of(workspace.root))
    .filter((each) => !checked.has(each) && !isWithin(workspace.root, each.folder))
    .filter((each) => each !== packages.top);
  if (outside.length > 0) {
    const folders = listed(outside.map(({ folder }) => relative(workspace.root, folder)));
    caveats.push(
      `Dependants in the workspace were not checked: ${folders}. Pass one as \`project\`.`,
    );
  }
  return caveats;
}

/**
 * Where a check of these projects differs from that of `tsc`, which reads the packages' builds.
 * @param {Workspace} workspace
 * @param {Project[]} projects
 * @param {readonly string[]} held the files of their programs
 */
export async function buildCaveats(workspace, projects, held) {
  const builds = await workspace.builds();
  const stubs = held.filter((path) => builds.isStub(path));
  const lent = projects.flatMap(({ config }) => builds.borrowed.get(config) ?? []);
  if (stubs.length === 0 && lent.length === 0) return [];
  const files = new Set(held);
  const read = [...builds.sources].filter(([, source]) => files.has(source));
  const outputsOf = grouped(read, ([, source]) => builds.packages.of(source));
  const unbuilt = [];
  const caveats = [];
  for (const [owner, outputs] of outputsOf) {
    const own = stubs.filter((stub) => builds.ownerOf(stub) === owner);
    if (own.length === 0 && !lent.some(({ config }) => builds.ownerOf(config) === owner)) continue;
    const entries = own.filter((stub) => builds.sources.has(stub));
    const times = outputs.flatMap(([built]) => workspace.disk.stats(built)?.modified ?? []);
    if (times.length === 0 || entries.some((stub) => !workspace.disk.stats(stub))) {
      unbuilt.push(owner.name);
      continue;
    }
    const newer = newerSources(
      workspace,
      builds,
      owner,
      files,
      times.reduce((a, b) => Math.max(a, b)),
    );
    if (newer.length === 0) continue;
    caveats.push(
      `${owner.name} was read from its sources. Its build is older than ${listed(newer)}, ` +
        "so tsc may see other types until it is rebuilt.",
    );
  }
  if (unbuilt.length > 0) {
    caveats.push(
      `${listed(unbuilt)}: read from the sources. tsc needs built declarations, which are missing.`,
    );
  }
  return caveats;
}

/**
 * @param {Workspace} workspace
 * @param {Builds} builds
 * @param {Package} owner
 * @param {Set<string>} files
 * @param {number} builtAt
 */
function newerSources(workspace, builds, owner, files, builtAt) {
  const { disk, inventory } = workspace;
  const isSource = (/** @type {string} */ path) =>
    inventory.files.has(path) && !DECLARATIONS.test(path) && builds.packages.of(path) === owner;
  const tops = new Set([...builds.sources.values()].filter((it) => files.has(it)).map(dirname));
  return [...files]
    .filter((path) => isSource(path) && [...tops].some((folder) => isWithin(folder, path)))
    .filter((path) => disk.isEdited(path) || (disk.stats(path)?.modified ?? 0) > builtAt)
    .map((path) => workspace.shown(path));
}

/**
 * @param {Workspace} workspace
 * @param {Builds} builds
 * @param {readonly string[]} files
 */
function untracedBuilds(workspace, builds, files) {
  const untraced = files.filter((path) => builds.isUntraced(path));
  return [...grouped(untraced, (path) => builds.packages.of(path))].map(
    ([{ name }, [first]]) =>
      `${name} was read from its build, since ${workspace.shown(first)} could not be traced to ` +
      "its source. An edit to it shows once it is rebuilt.",
  );
}

/** @param {string[]} names */
function listed(names) {
  const more = names.length - NAMED;
  return names.slice(0, NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}
