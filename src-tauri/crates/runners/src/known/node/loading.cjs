// Lets a hook change a runner's module, whichever program loads it.
"use strict";

const { prototype } = require("node:module");

/** @type {[RegExp, (module: {exports: any}) => void][]} */
const changes = [];

const load = Reflect.get(prototype, "load");
Reflect.set(
  prototype,
  "load",
  /** @type {(this: {exports: any}, file: string, ...rest: unknown[]) => unknown} */
  function (file, ...rest) {
    const result = load.call(this, file, ...rest);
    const path = file.replaceAll("\\", "/");
    for (const [pattern, change] of changes) if (pattern.test(path)) change(this);
    return result;
  },
);

/**
 * @param {RegExp} pattern for the path of a CommonJS file, with forward slashes
 * @param {(module: {exports: any}) => void} change
 */
function afterLoading(pattern, change) {
  changes.push([pattern, change]);
}

/**
 * Replaces a method by one that gets the original, bound to its receiver, and then the receiver.
 * @param {any} owner
 * @param {string} name
 * @param {(original: (...given: any[]) => any, receiver: any, ...given: any[]) => unknown} replacement
 */
function wrap(owner, name, replacement) {
  const original = owner?.[name];
  if (typeof original !== "function") return;
  /** @param {unknown[]} given */
  owner[name] = function (...given) {
    return replacement(original.bind(this), this, ...given);
  };
}

module.exports = { afterLoading, wrap };
