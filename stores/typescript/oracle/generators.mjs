/**
 * The types that a framework's own check generates before it runs the compiler.
 *
 * A new checkout has none, and a new route lacks its own. Nothing is generated here. A file that
 * waits for them is named with the command, and the errors that only their absence causes are
 * withheld, since that check would never report them.
 */
import { dirname, join, relative, resolve } from "node:path";

import { findPackage } from "./components/packages.mjs";

/**
 * @import { Diagnostic } from "./adapter.js"
 * @import { Disk } from "./disk.mjs"
 * @import { Project } from "./workspace.mjs"
 *
 * @typedef {object} Generator
 * @property {string} name its package's
 * @property {string} since the first version that has the command
 * @property {string} command
 * @property {(disk: Disk, home: string, held: readonly string[]) => (path: string) => boolean} waiting
 *   given the folder of a config and the files of its program, whether one of them lacks its types
 * @property {(error: Diagnostic) => boolean} explains an error in a file that waits
 * @property {RegExp} output the generated files that import each route, deleted or not
 */

const NO_MODULE = [2307, 2882];
/** Next validates no private folder, parallel route or intercepting route. */
const NEXT_ROUTE = /^(src\/)?app\/((?![_@]|\(\.)[^/]+\/)*(page|layout|route)\.tsx?$/;
const NEXT_VALIDATOR = /\/types\/validator\.ts$/;
const NEXT_GLOBAL = /\b(PageProps|LayoutProps|RouteContext)</;
const NEXT_ASSET = /\.(png|jpe?g|svg|gif|webp|avif|ico|bmp|s?css|sass)["']/;
const ROUTE_MODULE = /["']\.\/(\+types\/[^"'\n]+?)(\.[jt]s)?["']/;

/** @type {Generator[]} */
const GENERATORS = [
  {
    name: "next",
    since: "15.5",
    command: "npx next typegen",
    waiting(disk, home, held) {
      const validators = held.filter((path) => NEXT_VALIDATOR.test(path));
      const validated = new Set(
        validators.flatMap((path) =>
          [...(disk.text(path) ?? "").matchAll(/^\/\/ Validate (.+)/gm)].map(([, route]) =>
            resolve(dirname(path), route),
          ),
        ),
      );
      const hasAmbient = disk.isFile(join(home, "next-env.d.ts"));
      return (path) =>
        (NEXT_ROUTE.test(relative(home, path)) && !validated.has(path)) ||
        (validators.length === 0 && NEXT_GLOBAL.test(disk.text(path) ?? "")) ||
        (!hasAmbient && NEXT_ASSET.test(disk.text(path) ?? ""));
    },
    explains: ({ code, message, source = "" }) =>
      NO_MODULE.includes(code)
        ? NEXT_ASSET.test(message)
        : [2304, 2344, 2552].includes(code) && NEXT_GLOBAL.test(source),
    output: /\/\.next\/(dev\/)?types\/|\/next-env\.d\.ts$/,
  },
  {
    name: "@react-router/dev",
    since: "7",
    command: "npx react-router typegen",
    waiting: (disk, home) => (path) => {
      const types = ROUTE_MODULE.exec(disk.text(path) ?? "")?.[1];
      const folder = join(home, ".react-router/types", relative(home, dirname(path)));
      return types !== undefined && !disk.isFile(join(folder, `${types}.ts`));
    },
    explains: ({ code, message }) => NO_MODULE.includes(code) && ROUTE_MODULE.test(message),
    output: /\/\.react-router\/types\//,
  },
];

/** What one project's framework has yet to generate. */
export class Ungenerated {
  /**
   * @param {Disk} disk
   * @param {Project} project
   */
  constructor(disk, { config, compiler, roots }) {
    const home = dirname(config);
    this.generators = GENERATORS.filter((it) => roots.size > 0 && isUsed(disk, home, it)).map((it) => ({
      ...it,
      waits: it.waiting(disk, home, compiler.open(config).files()),
    }));
  }

  /**
   * With the remedy, if a file waits for its types.
   * @param {string} path
   */
  cause(path) {
    const command = this.generators.find(({ waits }) => waits(path))?.command;
    return command && `the types that its framework generates are missing; run \`${command}\``;
  }

  /** @param {Diagnostic} error */
  explains(error) {
    const { file, code } = error;
    return this.generators.some(
      ({ waits, explains, output }) =>
        file && (output.test(file) ? NO_MODULE.includes(code) : waits(file) && explains(error)),
    );
  }
}

/**
 * A workspace may install it for all packages, so the package must also declare it.
 * @param {Disk} disk
 * @param {string} home
 * @param {Generator} generator
 */
function isUsed(disk, home, { name, since }) {
  const manifest = join(home, "package.json");
  if (!disk.isFile(manifest) || !disk.text(manifest)?.includes(`"${name}"`)) return false;
  const installed = findPackage(disk, home, name);
  const text = installed && disk.text(join(installed, "package.json"));
  const version = /"version"\s*:\s*"([^"]+)"/.exec(text ?? "")?.[1];
  return version !== undefined && version.localeCompare(since, "en", { numeric: true }) >= 0;
}
