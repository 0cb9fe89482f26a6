/**
 * The types that a framework's own check generates before it runs the compiler.
 *
 * A new checkout has none, and a new route lacks its own. Nothing is generated here. A file that
 * waits for them is named with the command, and the errors that only their absence causes are
 * withheld, since that check would never report them.
 */
import { dirname, join, relative, resolve } from "node:path";

import { GENERATED_MODULE } from "./components/astro.mjs";
import { findPackage } from "./components/packages.mjs";

/**
 * @import { Diagnostic } from "./adapter.js"
 * @import { Disk } from "./disk.mjs"
 * @import { Project } from "./workspace.mjs"
 *
 * @typedef {{files: readonly string[], diagnostics: Diagnostic[]}} Read
 *   A program's files, and errors among which are those of its config.
 *
 * @typedef {object} Generator
 * @property {string} name its package's
 * @property {string} since the first version that has the command
 * @property {string} command
 * @property {(disk: Disk, home: string, read: Read) => (path: string) => boolean} waiting
 *   given the folder of a config, whether a file lacks its types
 * @property {(error: Diagnostic) => boolean} explains an error in a file that waits
 * @property {(disk: Disk, file: string, error: Diagnostic) => boolean} [isLeftOver] whether an error
 *   is in generated code, and about a route that has been deleted since
 */

const NO_MODULE = [2307, 2882];
/** Next validates no private folder, parallel route or intercepting route. */
const NEXT_ROUTE = /^(src\/)?app\/((?![_@]|\(\.)[^/]+\/)*(page|layout|route)\.tsx?$/;
const NEXT_VALIDATOR = /\/types\/validator\.ts$/;
const NEXT_OUTPUT = /\/\.next\/(dev\/)?types\/|\/next-env\.d\.ts$/;
const NEXT_GLOBAL = /\b(PageProps|LayoutProps|RouteContext)</;
const NEXT_ASSET = /\.(png|jpe?g|svg|gif|webp|avif|ico|bmp|s?css|sass)["']/;
const ROUTE_MODULE = /["']\.\/(\+types\/[^"'\n]+?)(\.[jt]s)?["']/;
const KIT_CONFIG = /(\.svelte-kit|\$app)\/tsconfig(\.json)?'/;

/** @type {Generator[]} */
const GENERATORS = [
  {
    name: "next",
    since: "15.5",
    command: "npx next typegen",
    waiting(disk, home, { files }) {
      const validators = files.filter((path) => NEXT_VALIDATOR.test(path));
      const validated = new Set(validators.flatMap((it) => validatedBy(it, disk.text(it) ?? "")));
      const hasAmbient = disk.isFile(join(home, "next-env.d.ts"));
      return (path) =>
        (NEXT_ROUTE.test(relative(home, path)) && !validated.has(path)) ||
        (validators.length === 0 && NEXT_GLOBAL.test(disk.text(path) ?? "")) ||
        (!hasAmbient && NEXT_ASSET.test(disk.text(path) ?? ""));
    },
    explains: ({ code, message, source = "" }) =>
      NO_MODULE.includes(code)
        ? NEXT_ASSET.test(message)
        : ([2304, 2344, 2552].includes(code) && NEXT_GLOBAL.test(source)) ||
          // The `params` of a route that the generated types do not know.
          ([2339, 18046].includes(code) && message.endsWith("type 'unknown'.")),
    isLeftOver(disk, file, { code, line }) {
      if (!NEXT_VALIDATOR.test(file)) return NEXT_OUTPUT.test(file) && NO_MODULE.includes(code);
      const above = (disk.text(file) ?? "").split("\n").slice(0, line).join("\n");
      const route = validatedBy(file, above).at(-1);
      return route !== undefined && !disk.isFile(route);
    },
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
    isLeftOver: (_, file, { code }) => file.includes("/.react-router/") && NO_MODULE.includes(code),
  },
  {
    name: "@sveltejs/kit",
    since: "1",
    command: "npx svelte-kit sync",
    // The config that the app's own extends is generated too, and every file rests on its options.
    waiting(_disk, _home, { diagnostics }) {
      const isMissing = diagnostics.some(({ message }) => KIT_CONFIG.test(message));
      return () => isMissing;
    },
    explains: ({ file }) => !file?.endsWith(".json"),
  },
  {
    name: "astro",
    since: "2",
    command: "npx astro sync",
    waiting: (disk, home) => (path) =>
      !disk.isFile(join(home, ".astro/types.d.ts")) &&
      Boolean(disk.text(path)?.match(GENERATED_MODULE)),
    // Until then a collection's entries are `any`.
    explains: ({ code, message }) =>
      [7006, 7031, 7053, 18046].includes(code) || Boolean(message.match(GENERATED_MODULE)),
  },
];

/** What one project's framework has yet to generate. */
export class Ungenerated {
  /**
   * @param {Disk} disk
   * @param {Project} project
   * @param {Read} [read] spares it opening the project
   */
  constructor(disk, { config, compiler, roots }, read) {
    const home = dirname(config);
    const opened = () => {
      const program = compiler.open(config);
      return { files: program.files(), diagnostics: program.configErrors() };
    };
    this.disk = disk;
    this.generators = GENERATORS.filter((it) => roots.size > 0 && isUsed(disk, home, it)).map(
      (it) => ({ ...it, waits: it.waiting(disk, home, read ?? opened()) }),
    );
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
    const { file } = error;
    return this.generators.some(
      ({ waits, explains, isLeftOver }) =>
        file && (isLeftOver?.(this.disk, file, error) || (waits(file) && explains(error))),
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

/**
 * The route files that some text of Next's validator checks, in order.
 * @param {string} validator
 * @param {string} text
 */
function validatedBy(validator, text) {
  const headings = [...text.matchAll(/^\/\/ Validate (.+)/gm)];
  return headings.map(([, route]) => resolve(dirname(validator), route));
}
