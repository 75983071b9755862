// Bundles the window's page into ui/dist. src-tauri/build.rs runs this; `--watch` keeps it current.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { fileURLToPath } from "node:url";
import * as esbuild from "esbuild";

/** What `import()` names is an entry point. esbuild's own splitting would add a file that the start has to wait for. */
const loadedLater = {
  name: "loaded-later",
  setup: (build) =>
    build.onResolve({ filter: /\.ts$/ }, ({ kind, path }) =>
      kind === "dynamic-import" ? { path: `./${basename(path, ".ts")}.js`, external: true } : null,
    ),
};

const options = {
  absWorkingDir: fileURLToPath(new URL(".", import.meta.url)),
  entryPoints: {
    main: "src/main.ts",
    lexer: "src/lib/lexer.ts",
    grammars: "src/diff/grammars.ts",
    style: "styles/index.css",
    index: "index.html",
  },
  outdir: "dist",
  loader: { ".html": "copy", ".svg": "file" },
  bundle: true,
  plugins: [loadedLater],
  format: "esm",
  target: ["safari16", "chrome110"],
  minify: !process.argv.includes("--watch"),
  logLevel: "warning",
};

if (process.argv.includes("--watch")) await (await esbuild.context(options)).watch();
else {
  // A file that is written again makes cargo rebuild the app, and another build may be reading it.
  for (const { path, contents } of (await esbuild.build({ ...options, write: false })).outputFiles) {
    if (existsSync(path) && readFileSync(path).equals(contents)) continue;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, contents);
  }
}
