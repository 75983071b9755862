// Wireit skips a script whose fingerprint is that of its last pass, and has no setting against that.
"use strict";

const { wrap } = require("../node/loading.cjs");

function start() {
  const files = require("node:fs/promises");
  const isFingerprint = (/** @type {unknown} */ path) =>
    /[\\/]\.wireit[\\/]\w+[\\/]fingerprint$/.test(`${path}`);
  // Wireit removes the file before it runs a script, so the user's next run is a real one too.
  wrap(files, "readFile", (read, _files, path, ...rest) =>
    read(isFingerprint(path) ? `${path}.absent` : path, ...rest),
  );
  wrap(files, "writeFile", async (write, _files, path, ...rest) => {
    if (!isFingerprint(path)) await write(path, ...rest);
  });
  require("node:module").syncBuiltinESMExports();
}

module.exports = { start };
