import { program, waitFor } from "../support/index.mjs";

const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/** Runs `umpire` on a real terminal. `answer` waits for a request that has not been answered, and types. */
export function inTerminal(box, project, args) {
  const line = [program("umpire"), ...args].map(quoted).join(" ");
  const running = box.start("script", ["-qec", line, "/dev/null"], {
    cwd: project.dir,
    input: null,
    env: { NO_COLOR: "1" },
  });
  let seen = 0;
  running.answer = async (request, ...lines) => {
    const prompt = () => running.stdout.includes(request, seen) && running.stdout.endsWith("> ");
    await waitFor(() => prompt() || running.child.exitCode !== null, request);
    if (!prompt()) throw new Error(`It never asked "${request}":\n${running.stdout}`);
    seen = running.stdout.length;
    running.child.stdin.write(`${lines.join("\n")}\n`);
  };
  return running;
}
