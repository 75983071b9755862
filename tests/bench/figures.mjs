import { spawnSync } from "node:child_process";

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** The median wall time of a command, in milliseconds. */
export function timed(times, file, args, options) {
  const once = () => {
    const start = performance.now();
    const { status } = spawnSync(file, args, { ...options, stdio: "ignore" });
    if (status !== 0) throw new Error(`${file} exited with ${status}`);
    return performance.now() - start;
  };
  return median(Array.from({ length: times }, once));
}

/** Prints a figure beside its limit, and fails the benchmark if it is over. */
export function report(what, value, limit, unit) {
  const digits = limit < 20 ? 2 : 0;
  console.log(
    `${what}: ${value.toFixed(digits)} ${unit}, ${value <= limit ? "within" : "OVER"} ${limit.toFixed(digits)}`,
  );
  if (value > limit) process.exitCode = 1;
}
