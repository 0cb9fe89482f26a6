// One test in one mode, judged as the suite's INTERPRETING.md says.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate, setTimeout } from "node:timers/promises";
import vm from "node:vm";
import { Host } from "./host.mjs";
import { describe, nameOf, traceAssertions } from "./thrown.mjs";

/**
 * @typedef {object} Scenario
 * @property {string} path
 * @property {"sloppy" | "strict" | "module"} mode
 * @property {string[]} harness
 * @property {boolean} is_async
 * @property {boolean} waits whether something outside the realm may yet wake it
 * @property {{phase: string, type: string} | null} negative
 */
/** @typedef {{failure?: import("./thrown.mjs").Failure, skipped?: string}} Outcome */
/** @typedef {{phase: "parse" | "resolution" | "runtime", error: unknown}} Thrown */

const PASSED = "Test262:AsyncTestComplete";
const FAILED = "Test262:AsyncTestFailure:";

/** @type {Map<string, vm.Script>} */
const harnessScripts = new Map();

/**
 * @param {Scenario} scenario
 * @param {string} suite
 * @param {import("./prelude.mjs").Prelude} [prelude]
 * @returns {Promise<Outcome>}
 */
export async function run(scenario, suite, prelude) {
  const file = join(suite, scenario.path);
  const host = new Host(prelude);
  let failure;
  try {
    const realm = await host.firstRealm(file);
    for (const name of scenario.harness) {
      harnessScript(join(suite, "harness", name)).runInContext(realm.context);
    }
    traceAssertions(realm.global);
    failure = await judge(scenario, suite, host, realm);
  } catch (error) {
    failure = describe(error, suite, file);
  }
  await host.close();
  // A test that leaves an endless chain of jobs must hang now, and not in the next one's turn.
  await setImmediate();
  return host.unsupported ? { skipped: host.unsupported } : { failure };
}

/**
 * @param {Scenario} scenario
 * @param {string} suite
 * @param {Host} host
 * @param {import("./realm.mjs").Realm} realm
 * @returns {Promise<import("./thrown.mjs").Failure | undefined>}
 */
async function judge(scenario, suite, host, realm) {
  const file = join(suite, scenario.path);
  const source = readFileSync(file, "utf8");
  const reported = watchDone(realm.global);
  /** @type {{thrown?: Thrown} | undefined} */
  let ended;
  void evaluate(scenario.mode, realm, file, source).then((thrown) => (ended = { thrown }));

  const verdict = () => host.printed.find((text) => text === PASSED || text.startsWith(FAILED));
  const isOver = () => ended && (ended.thrown || !scenario.is_async || verdict());
  // A realm has no timers, so once its jobs have run, a test that is not over never will be.
  await setImmediate();
  while (!isOver()) {
    await setTimeout(5);
    if (!scenario.waits) break;
  }

  const { negative } = scenario;
  const thrown = ended?.thrown;
  const failure = thrown && describe(thrown.error, suite, file);
  if (negative) {
    if (thrown?.phase === negative.phase && nameOf(thrown.error) === negative.type) return;
    const got = thrown ? `${failure?.message} (${thrown.phase})` : "none";
    return { ...failure, message: `Expected ${negative.type} (${negative.phase}), got ${got}` };
  }
  if (failure) return failure;
  if (!ended) return { message: "The module's top-level await never settled" };
  if (!scenario.is_async) return;
  const refused = host.printed.find((text) => text.startsWith(FAILED));
  const error = reported.find(Boolean) ?? refused?.slice(FAILED.length);
  if (refused) return describe(error, suite, file);
  if (!verdict()) return { message: "It never called $DONE" };
}

/**
 * @param {Scenario["mode"]} mode
 * @param {import("./realm.mjs").Realm} realm
 * @param {string} file
 * @param {string} source
 * @returns {Promise<Thrown | undefined>}
 */
async function evaluate(mode, realm, file, source) {
  /** @type {Thrown["phase"]} */
  let phase = "parse";
  try {
    if (mode === "module") {
      const module = realm.modules.parse(file, source);
      phase = "resolution";
      await realm.modules.link(module);
      phase = "runtime";
      await module.evaluate();
    } else {
      const script =
        mode === "strict"
          ? realm.parse(`"use strict";\n${source}`, file, -1)
          : realm.parse(source, file);
      phase = "runtime";
      realm.run(script);
    }
  } catch (error) {
    return { phase, error };
  }
}

/**
 * What `$DONE` is given. It prints only the error's text, which does not say where it was thrown.
 * @param {any} global
 */
function watchDone(global) {
  /** @type {unknown[]} */
  const given = [];
  const done = global.$DONE;
  if (done) {
    global.$DONE = (/** @type {unknown} */ error) => {
      given.push(error);
      done(error);
    };
  }
  return given;
}

/** @param {string} file */
function harnessScript(file) {
  const script =
    harnessScripts.get(file) ?? new vm.Script(readFileSync(file, "utf8"), { filename: file });
  harnessScripts.set(file, script);
  return script;
}
