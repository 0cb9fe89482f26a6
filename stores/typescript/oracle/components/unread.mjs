/** The components that a project cannot read: why not, and the false errors that this leaves. */
import { dirname, resolve } from "node:path";

import { frameworkOf } from "./frameworks.mjs";

/**
 * @import { Diagnostic } from "../adapter.js"
 * @import { Disk } from "../disk.mjs"
 * @import { Project } from "../workspace.mjs"
 */

/**
 * The errors that a compiler gives for not knowing components: a module that is missing, or that
 * lacks an export in a `declare module "*.vue"`, a listed file that it cannot take, no inputs.
 */
const ABOUT_A_FILE = new Set([1192, 2305, 2307, 2614, 2792, 2882, 6054, 7016, 18003]);
const QUOTED = /["']([^"']+)["']/g;

/**
 * The cause and the remedy, which are the same for all of a framework's components.
 * @param {Pick<Project, "compiler" | "config">} project
 * @param {string} path
 */
export function whyUnread({ compiler, config }, path) {
  const framework = frameworkOf(path);
  if (!framework) return undefined;
  if (compiler.checkers) return compiler.checkers.obstacle(framework, config);
  return (
    `${framework.checker} has no API on TypeScript ${compiler.version}: ` +
    "run `npm install --save-dev typescript@6`"
  );
}

/**
 * @param {Project} project
 * @param {Disk} disk
 * @param {Diagnostic[]} diagnostics
 */
export function withoutFalseErrors(project, disk, diagnostics) {
  return diagnostics.filter(({ code, message, file }) => {
    if (!ABOUT_A_FILE.has(code)) return true;
    const names = [...message.matchAll(QUOTED)].map(([, name]) => name);
    const name = names.find((candidate) => whyUnread(project, candidate));
    if (!name) return true;
    return file && name.startsWith(".") && !disk.isFile(resolve(dirname(file), name));
  });
}
