/**
 * Asks a project's own browserslist which browsers it means: `node browserslist.mjs HOME [QUERY…]`,
 * in the folder whose config is to be read. HOME is the package's folder.
 *
 * The last line of the output is the answer, with every module that was loaded to give it.
 */
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const [home, ...queries] = process.argv.slice(2);
let outcome;
try {
  const path = `${process.cwd()}/package.json`;
  outcome = { browsers: require(home)(queries.length > 0 ? queries : undefined, { path }) };
} catch (error) {
  outcome = { error: String(error instanceof Error ? error.message : error).split("\n")[0] };
}
process.stdout.write(`\n${JSON.stringify({ ...outcome, read: Object.keys(require.cache) })}`);
