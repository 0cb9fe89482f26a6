/**
 * The oracle: a project's own TypeScript, kept warm, answering one request at a time.
 *
 * Run as `node main.mjs TOP`. Each line of stdin is a request and each line of stdout its reply.
 * A request names the paths that may have changed and the unsaved texts that hold for it alone. A
 * reply names the paths that were relied on, for the daemon to check before the next request.
 *
 * Invariants: nothing is written, fetched or watched. An error that is not a refusal ends the
 * process, since a compiler that has thrown cannot be trusted; the daemon starts another.
 */
import { fileCaveats } from "./caveats.mjs";
import { Checks } from "./checks.mjs";
import { coverages } from "./coverages.mjs";
import { compatHomes, compatScan } from "./compat/survey.mjs";
import { extractFacts } from "./facts.mjs";
import { affected } from "./navigation/affected.mjs";
import { moduleMap } from "./navigation/module-map.mjs";
import { packageApi } from "./navigation/package-api.mjs";
import { findSymbols, outline, placeOfSymbol } from "./navigation/symbol-search.mjs";
import { complete, describe, scope } from "./queries.mjs";
import { fix, organizeImports } from "./refactor/fixes.mjs";
import { move } from "./refactor/move.mjs";
import { rename } from "./refactor/rename.mjs";
import { planRename } from "./refactor/rename-target.mjs";
import { origin } from "./references.mjs";
import { Refusal } from "./refusal.mjs";
import { planSearch, search } from "./search.mjs";
import { Workspace } from "./workspace.mjs";

/** @import { Place } from "./places.mjs" */

const OLDEST_NODE = 20;

const workspace = new Workspace(process.argv[2]);
const checks = new Checks(workspace);

/** @type {Record<string, (workspace: Workspace, params: never) => Promise<unknown>>} */
const OPERATIONS = {
  version: async () => (await workspace.compiler()).version,
  summary,
  facts,
  validate: (_, params) => checks.validate(params),
  check: (_, params) => checks.check(params),
  keepTrial: () => checks.keepTrial(),
  coverage: (_, params) => checks.coverage(params),
  coverages: (_, params) => coverages(checks, params),
  describe: qualified(describe),
  scope: qualified(checkedScope),
  complete: qualified(complete),
  origin: qualified(origin),
  define: planSearch,
  uses: search,
  compatHomes,
  compatScan,
  findSymbols,
  placeOfSymbol,
  outline,
  moduleMap,
  packageApi,
  affected,
  planRename,
  rename,
  move,
  fix,
  organizeImports,
};

/**
 * A question about a place, whose answer also says what it rests on.
 * @template {{place: Place}} Params
 * @param {(workspace: Workspace, params: Params) => Promise<object>} ask
 * @returns {(workspace: Workspace, params: Params) => Promise<object>}
 */
function qualified(ask) {
  return async (workspace, params) => {
    const result = await ask(workspace, params);
    const path = workspace.absolute(params.place.file);
    const project = await workspace.ownerOf(path);
    return { ...result, caveats: await fileCaveats(workspace, project, path) };
  };
}

/**
 * Most names in scope are globals, which only the config that checks a file can decide.
 * @type {typeof scope}
 */
async function checkedScope(workspace, params) {
  await workspace.checkerOf(workspace.absolute(params.place.file));
  return scope(workspace, params);
}

async function summary() {
  const projects = await workspace.withReferences(await workspace.entryConfigs());
  return {
    version: projects[0].compiler.version,
    config_file: workspace.label(projects[0]),
    root_files: new Set(projects.flatMap(({ roots }) => [...roots])).size,
  };
}

/**
 * @param {Workspace} workspace
 * @param {{texts: Record<string, string>}} request
 */
async function facts(workspace, { texts }) {
  const compiler = await workspace.compiler();
  return compiler.parse(workspace.byPath(texts), (parsed) => extractFacts(compiler.syntax, parsed));
}

/** @param {{op: string, params: never} & Parameters<Workspace["begin"]>[0]} request */
async function answer({ op, params, ...disk }) {
  try {
    if (parseInt(process.versions.node) < OLDEST_NODE) {
      throw new Refusal(
        "no_node",
        `Node ${process.versions.node} is too old. Put Node ${OLDEST_NODE} or later on the host's PATH.`,
      );
    }
    workspace.begin(disk);
    workspace.compilers.confirm();
    return { result: await OPERATIONS[op](workspace, params) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { refusal: { reason: error.reason, message: error.message, details: error.details } };
  }
}

/**
 * Not `readline`, which also ends a line at U+2028, a character that JSON leaves unescaped.
 * @param {AsyncIterable<string>} chunks
 */
async function* lines(chunks) {
  let begun = "";
  for await (const chunk of chunks) {
    const [first, ...rest] = chunk.split("\n");
    begun += first;
    for (const next of rest) {
      yield begun;
      begun = next;
    }
  }
}

// Options such as `traceResolution` make a compiler print, and stdout carries replies alone.
const reply = process.stdout.write.bind(process.stdout);
process.stdout.write = () => true;

for await (const line of lines(process.stdin.setEncoding("utf8"))) {
  const outcome = await answer(JSON.parse(line));
  const { disk, compilers } = workspace;
  const state = { examined: disk.takeExamined(), saved: disk.saved, versions: compilers.versions };
  // Half of a surrogate pair, which a cut can leave, is not valid in JSON that others read.
  const text = JSON.stringify({ ...outcome, ...state }).replace(
    /(?<!\\)((?:\\\\)*)\\ud[89a-f]\w\w/g,
    "$1\ufffd",
  );
  reply(`${text}\n`);
}
process.exit();
