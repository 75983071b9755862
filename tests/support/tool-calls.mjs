// Turns a step into calls of the tools that the agent has offered.

const patch = ({ path, content }) => {
  const lines = content.replace(/\n$/, "").replace(/^/gm, "+");
  return `*** Begin Patch\n*** Add File: ${path}\n${lines}\n*** End Patch`;
};

/** Each agent is known by its shell tool. Some must read a file before they may replace it. */
const agents = {
  terminal: {
    run: ({ command }) => [["terminal", { command }]],
    write: ({ path, content }) => [["write_file", { path, content }]],
    subagent: ({ prompt }) => [["delegate_task", { goal: prompt }]],
  },
  Bash: {
    run: ({ command }) => [["Bash", { command }]],
    write: ({ path, content }) => [
      ["Read", { file_path: path }],
      ["Write", { file_path: path, content }],
    ],
    subagent: ({ prompt }) => [["Agent", { description: "Help", prompt, subagent_type: "general-purpose" }]],
  },
  exec_command: {
    // A model asks to leave the read-only sandbox for a command that has to write.
    run: ({ command, ask = true }) => [
      [
        "exec_command",
        {
          cmd: command,
          ...(ask && { sandbox_permissions: "require_escalated", justification: "It writes." }),
        },
      ],
    ],
    callTool: ({ name, args }) => [[`mcp__umpire.${name}`, args]],
    write: (step) => [["apply_patch", patch(step)]],
    subagent: ({ prompt }) => [["multi_agent_v1.spawn_agent", { message: prompt }]],
  },
  run_shell_command: {
    run: ({ command }) => [["run_shell_command", { command }]],
    write: ({ path, content }) => [["write_file", { file_path: path, content }]],
    subagent: ({ prompt }) => [["invoke_agent", { agent_name: "generalist", prompt }]],
  },
  bash: {
    run: ({ command }) => [["bash", { command, description: "Run" }]],
    write: ({ path, content }) => [["write", { filePath: path, content }]],
    subagent: ({ prompt }) => [["task", { description: "Help", prompt, subagent_type: "general" }]],
  },
};

// Codex's newer models call its tools from JavaScript.
const fromScript = (calls) => (step) =>
  calls(step).map(([name, args]) => [
    "functions.exec",
    `text(await tools.${name.replace(".", "__")}(${JSON.stringify(args)}));`,
  ]);
const { run, write, callTool } = agents.exec_command;
agents["functions.exec"] = { run: fromScript(run), write: fromScript(write), callTool: fromScript(callTool) };

let count = 0;

export function toolCalls(step, tools) {
  const agent = agents[tools.find((name) => name in agents)];
  const calls = agent?.[step.do]?.(step) ?? (step.do === "callTool" ? [[step.name, step.args]] : []);
  return calls.map(([wanted, args]) => {
    const name = tools.includes(wanted) ? wanted : (tools.find((tool) => tool.endsWith(wanted)) ?? wanted);
    return { id: `call_${++count}`, name, args };
  });
}
