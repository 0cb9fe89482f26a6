/** Visiting files program by program, since a native one is good only until another is opened. */
import { Refusal } from "../refusal.mjs";

/**
 * @import { Program } from "../adapter.js"
 * @import { Project, Workspace } from "../workspace.mjs"
 */

/**
 * Each file once, with the first program that holds it. One that no compiler reads has none.
 * @param {Workspace} workspace
 * @param {Project} first
 * @param {Iterable<string>} files
 * @returns {AsyncGenerator<{program: Program | undefined, paths: string[]}>}
 */
export async function* byProgram(workspace, first, files) {
  const left = new Set(files);
  /** @type {Project | undefined} */
  let project = first;
  /** @type {string | undefined} */
  let next;
  for (;;) {
    const program = project?.compiler.open(project.config);
    const held = new Set(program?.files());
    const paths = [...left].filter((path) => held.has(path));
    if (paths.length > 0) yield { program, paths };
    if (next && !held.has(next)) yield { program: program?.tree(next) && program, paths: [next] };
    for (const path of [...paths, next ?? ""]) left.delete(path);
    [next] = left;
    if (next === undefined) return;
    project = await ownerOf(workspace, next);
  }
}

/**
 * @param {Workspace} workspace
 * @param {string} path
 */
async function ownerOf(workspace, path) {
  try {
    return await workspace.ownerOf(path);
  } catch (error) {
    if (error instanceof Refusal && error.reason !== "compiler_changed") return undefined;
    throw error;
  }
}
