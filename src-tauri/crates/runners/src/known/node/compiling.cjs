// Tells of code as it is compiled. Only the modules that Node itself loads as ESM pass unseen.
"use strict";

const { existsSync } = require("node:fs");
const Module = require("node:module");
const { dirname, join } = require("node:path");
const vm = require("node:vm");
const { wrap } = require("./loading.cjs");
const { textOf } = require("./origins.cjs");

/** @param {(name: string, code: string) => (() => void) | undefined} before may give what to do afterwards */
function onCompiling(before) {
  /** @type {<T>(name: unknown, code: unknown, compile: () => T) => T} */
  const around = (name, code, compile) => {
    const after = typeof name === "string" && typeof code === "string" ? before(name, code) : undefined;
    try {
      return compile();
    } finally {
      after?.();
    }
  };
  /** @param {any} options */
  const nameIn = (options) => options?.filename ?? options?.identifier ?? options;

  wrap(Module.prototype, "_compile", (compile, _module, code, file, ...rest) =>
    around(file, code, () => compile(code, file, ...rest)),
  );
  for (const [name, at] of Object.entries({ compileFunction: 2, runInContext: 2, runInThisContext: 1 })) {
    wrap(vm, name, (compile, _vm, ...given) => around(nameIn(given[at]), given[0], () => compile(...given)));
  }
  for (const name of ["Script", "SourceTextModule"].filter((name) => name in vm)) {
    /** @type {ProxyHandler<any>} */
    const handler = {
      construct: (made, given, asked) =>
        around(nameIn(given[1]), given[0], () => Reflect.construct(made, given, asked)),
    };
    Reflect.set(vm, name, new Proxy(Reflect.get(vm, name), handler));
  }
}

/**
 * Whether it is safe to expect that the files, and their builds, will be seen.
 * @param {string[]} files
 * @param {string} program
 */
function expectsToSee(files, program) {
  const flags = [...process.execArgv, process.env.NODE_OPTIONS].join(" ");
  if (/--(import|loader|experimental-loader)\b/.test(flags)) return false;
  if (/\/jest(-cli)?\/bin\/jest\.js$|\/jest-worker\/build\//.test(program)) return true;
  if (/\/vitest\/dist\/workers\/|\/tinypool\/dist\//.test(program)) {
    // Vitest leaves these to Node.
    const mayBeLeft = (/** @type {string} */ file) => `${file} ${manifestOf(dirname(file))}`.includes(".mjs");
    return !process.env.UMPIRE_SUITE_EXTERNAL && !files.some(mayBeLeft);
  }
  return files.every((file) => {
    if (file.endsWith(".cjs")) return true;
    const isModule = /"type"\s*:\s*"module"/.test(manifestOf(dirname(file)));
    return file.endsWith(".js") && !isModule && !/^\s*(import|export)\s/m.test(textOf(file));
  });
}

/**
 * The text of the nearest package.json.
 * @param {string} folder
 * @returns {string}
 */
function manifestOf(folder) {
  const file = join(folder, "package.json");
  return existsSync(file) || dirname(folder) === folder ? textOf(file) : manifestOf(dirname(folder));
}

module.exports = { expectsToSee, onCompiling };
