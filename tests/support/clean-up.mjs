// Removes a test's folder once nothing is left to write into it.

import fs from "node:fs";
import { waitFor } from "./wait.mjs";

/** The processes whose HOME lies in the folder. Only Linux lists them this way. */
function residents(folder) {
  const pids = process.platform === "linux" ? fs.readdirSync("/proc").filter(Number) : [];
  return pids.filter((pid) => {
    try {
      const variables = fs.readFileSync(`/proc/${pid}/environ`, "utf8").split("\0");
      return variables.some((variable) => `${variable}/`.startsWith(`HOME=${folder}/`));
    } catch {
      return false;
    }
  });
}

/** An agent outlives a parent that the test killed, and git leaves its maintenance running. */
export async function removeWithResidents(folder) {
  await waitFor(() => {
    const left = residents(folder);
    for (const pid of left) {
      try {
        process.kill(Number(pid), "SIGKILL");
      } catch {
        // It ended by itself meanwhile.
      }
    }
    return left.length === 0;
  }, `the processes in ${folder} to end`);
  await fs.promises.rm(folder, { recursive: true, force: true, maxRetries: 5 });
}
