// Importing this starts the test file again with a cleared environment, in namespaces of its own: its
// network has only loopback, and no process outlives it.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

const KEPT =
  /^(PATH|PATHEXT|SYSTEMROOT|COMSPEC|TMPDIR|TEMP|TMP|CI|NODE_TEST_\w+|RUSTUP_\w+|CARGO_HOME|UMPIRE_(?!RUN$|HOME$)\w+)$/i;

/** The variables that pass into tests. No key or model setting is among them. */
export const inherited = {
  CARGO_HOME: join(homedir(), ".cargo"),
  RUSTUP_HOME: join(homedir(), ".rustup"),
  UMPIRE_TOOLS: join(homedir(), ".cache", "umpire-dev"),
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => KEPT.test(name))),
  ...(process.env.UMPIRE_BIN ? { UMPIRE_BIN: resolve(process.env.UMPIRE_BIN) } : {}),
};

export const isolated = process.env.UMPIRE_ISOLATED === "1";

/** Options for `test` that skip it, with the reason, where there are no namespaces. */
export const onLinux = { skip: process.platform !== "linux" && "needs Linux namespaces" };

if (process.platform === "linux" && !isolated) {
  const user = process.getuid() === 0 ? [] : ["--map-root-user"];
  const namespaces = [...user, "--net", "--pid", "--mount-proc", "--kill-child"];
  // The shell stays as process 1, where it reaps orphans.
  const shell = ["sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && "$@"; exit $?', "sh"];
  // Where the system forbids namespaces, the tests go on, and those that need a real agent fail.
  if (spawnSync("unshare", [...namespaces, ...shell, "true"]).status === 0) {
    const again = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
    const env = { ...inherited, UMPIRE_ISOLATED: "1" };
    const child = spawn("unshare", [...namespaces, ...shell, ...again], { stdio: "inherit", env });
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill("SIGKILL"));
    const [code] = await once(child, "exit");
    process.exit(code ?? 1);
  }
}
