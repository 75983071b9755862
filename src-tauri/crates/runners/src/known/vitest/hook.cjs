// Listens to what vitest tells its reporters, so that the project keeps its own.
"use strict";

const Module = require("node:module");
const { dirname, join } = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
const { wrap } = require("../node/loading.cjs");
const suite = require("../node/suite.cjs");

/** @typedef {{moduleId?: string, 1?: string}} Spec Up to vitest 2, a project and a file. */

/**
 * For vitest's own command.
 * @param {string} program
 */
function startCommand(program) {
  const given = process.argv.slice(2);
  const onlyTells = given.some((word) => /^(--version|--help|-v|-h|--clearCache|--list-?tags)$/i.test(word));
  if (onlyTells || /^(list|bench|init|doctor)$/.test(given[0])) return;
  if (/^(watch|dev)$/.test(given[0])) process.argv[2] = "run";
  // A flag that is given twice crashes vitest.
  const unwanted = /^(-w|--(run|watch|cache|no-cache|since-?last-?run|last-?failed))(=|$)/i;
  suite.rewriteArguments(unwanted, ["--run", "--no-cache"]);
  suite.enter("vitest");
  wrap(Module, "runMain", async (runMain, _module, ...given) => {
    const prototype = await prototypeIn(dirname(program));
    if (prototype) {
      // From now on, a vitest that fails to start leaves an incomplete report.
      const send = suite.openSession("vitest");
      hook(prototype, () => send);
    }
    // Outside this promise, where an error is the program's own.
    setImmediate(runMain, ...given);
  });
}

/** For a program that may use vitest's API. A new vitest listens for rejections long before it runs a test. */
function start() {
  /** @param {string | symbol} event */
  const look = (event) => {
    if (event !== "unhandledRejection" || process.env[suite.INSIDE]) return;
    const folder = /(file:.*\/vitest\/)dist\/chunks\//.exec(new Error().stack ?? "")?.[1];
    if (!folder) return;
    process.off("newListener", look);
    void prototypeIn(fileURLToPath(folder)).then((prototype) =>
      hook(prototype, () => suite.openSession("vitest")),
    );
  };
  process.on("newListener", look);
}

/**
 * Of vitest's main class. Without it there is no report.
 * @param {string} folder where vitest is installed
 */
async function prototypeIn(folder) {
  try {
    const { createVitest } = await import(pathToFileURL(join(folder, "dist/node.js")).href);
    return variableBeside(createVitest, "Vitest").prototype;
  } catch {
    return undefined;
  }
}

/**
 * @param {object | undefined} prototype
 * @param {() => import("../node/suite.cjs").Send} openSession
 */
function hook(prototype, openSession) {
  /** @type {WeakMap<object, any>} */
  const reporters = new WeakMap();
  wrap(prototype, "report", (report, vitest, name, ...given) => {
    const begins = name === "onInit" || name === "onTestRunStart";
    if (begins && !reporters.has(vitest)) reporters.set(vitest, attach(vitest, openSession()));
    reporters.get(vitest)?.[name]?.(...given);
    return report(name, ...given);
  });
}

/**
 * Vitest exports its class only as a type.
 * @param {Function} neighbour a function that uses the variable
 * @param {string} name
 * @returns {any}
 */
function variableBeside(neighbour, name) {
  const session = new (require("node:inspector").Session)();
  session.connect();
  /** @type {(method: string, parameters: object) => any} */
  const ask = (method, parameters) => {
    let answer;
    session.post(`Runtime.${method}`, parameters, (_error, result) => {
      answer = result;
    });
    return answer;
  };
  /** @typedef {{name: string, value: {objectId: string}}} Property */
  /** @type {(of?: {objectId: string}) => Property[]} */
  const properties = (of) => {
    const found = ask("getProperties", { objectId: of?.objectId, ownProperties: true });
    return [...(found?.result ?? []), ...(found?.internalProperties ?? [])];
  };
  /** @type {(of: {objectId: string} | undefined, name: string) => {objectId: string} | undefined} */
  const member = (of, name) => properties(of).find((each) => each.name === name)?.value;

  Reflect.set(globalThis, "umpireHolds", neighbour);
  const scopes = member(ask("evaluate", { expression: "umpireHolds" }).result, "[[Scopes]]");
  const objectId = member(member(scopes, "0"), name)?.objectId;
  Reflect.set(globalThis, "umpireHolds", undefined);
  ask("callFunctionOn", { objectId, functionDeclaration: "function () { umpireHolds = this; }" });
  const found = Reflect.get(globalThis, "umpireHolds");
  Reflect.deleteProperty(globalThis, "umpireHolds");
  session.disconnect();
  return found;
}

/**
 * Sets a vitest to run all that is wanted to its end, and gives its listener.
 * @param {any} vitest
 * @param {import("../node/suite.cjs").Send} send
 */
function attach(vitest, send) {
  const leave = suite.enter("vitest");
  if (leave) vitest.onClose(leave);
  for (const { config } of [vitest, ...vitest.projects]) {
    const bail = suite.stopsEarly() ? 1 : 0;
    Object.assign(config, { bail, changed: false, includeTaskLocation: true, watch: false });
    const leavesToNode =
      config.experimental?.viteModuleRunner === false || config.server?.deps?.external?.length;
    if (leavesToNode) process.env.UMPIRE_SUITE_EXTERNAL = "1";
  }
  // From vitest 5 on, only a debugger gets the source maps along with the code.
  if (suite.wantsLines() && vitest.config.inspector) vitest.config.inspector.openInMainProcess = true;

  const wanted = suite.wantedFiles();
  if (wanted.length > 0) {
    send("partial");
    vitest.config.passWithNoTests = true;
    const isWanted = (/** @type {Spec} */ spec) =>
      wanted.includes(suite.realPath(spec.moduleId ?? spec[1] ?? ""));
    wrap(vitest, "runFiles", (runFiles, _vitest, specs, ...rest) =>
      runFiles(specs.filter(isWanted), ...rest),
    );
  }
  const reporter = new (require("./reporter.cjs").Reporter)(vitest, send);
  require("./server.cjs").offer(vitest, (files, sendOfRound) => reporter.listen(files, sendOfRound));
  return reporter;
}

module.exports = { start, startCommand };
