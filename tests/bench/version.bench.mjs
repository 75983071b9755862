// How long the command line takes to start, beside git.

import { program } from "../support/index.mjs";
import { report, timed } from "./figures.mjs";

const [git, umpire] = ["git", program("umpire")].map((file) => timed(300, file, ["--version"]));
console.log(`git --version ${git.toFixed(2)} ms, umpire --version ${umpire.toFixed(2)} ms (medians of 300)`);
report("umpire --version", umpire / git, 2, "times git");
