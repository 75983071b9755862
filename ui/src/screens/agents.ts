import { call } from "../backend.ts";
import type { AgentStatus, HermesPlugin } from "../generated/engine.ts";
import { ask } from "../lib/dialog.ts";
import { type Child, h, redraw } from "../lib/dom.ts";
import { hold } from "../lib/hold.ts";
import { kept } from "../lib/kept.ts";
import { withCode } from "../lib/problem.ts";
import { coalesced, onReturn } from "../lib/signal.ts";
import { offerUndo } from "../lib/undo.ts";
import { button, codeInput, copyable, field, form, loadInto, pageHeader, sign } from "../lib/widgets.ts";
import { startPractice } from "../shell/projects.ts";
import { go, type Screen } from "../shell/router.ts";

export function noAgentNote(): HTMLElement {
  return h(
    "div",
    "note caution",
    h("p", {}, h("strong", {}, "No agent is installed yet.")),
    h(
      "p",
      {},
      "Umpire works with the coding agent that you choose. ",
      h("a", { href: "#/agents" }, "See how to install one"),
      ", or ",
      button("watch the practice run", startPractice, "link"),
      " first.",
    ),
  );
}

function readiness({ path, loggedIn }: AgentStatus): Child {
  const [glyph, tone, words] = !path
    ? ["○", "dim", "Not installed"]
    : loggedIn === "no"
      ? ["!", "amber", "Not logged in"]
      : ["✓", "green", loggedIn === "yes" ? "Ready" : "Installed; login not checked"];
  return h("span", `end ${tone}`, sign(glyph, tone, words), " ", words);
}

function pluginConsent(): HTMLElement {
  const host = h("div");
  const load = (): HTMLElement =>
    loadInto(host, "Looking for the plugin…", async () => draw(await call("hermes_plugin_status")));

  async function install(consent: string): Promise<void> {
    if (await ask("Install the plugin in Hermes?", h("p", {}, consent), "Install the plugin"))
      await set(true);
  }

  async function set(installed: boolean): Promise<void> {
    await call("set_hermes_plugin", { installed });
    load();
  }

  function draw({ status: state, consent }: HermesPlugin): Child {
    if (state === "installed") {
      return h(
        "div",
        "note good line",
        h("p", "grow", "With Umpire's plugin, Hermes asks before every command."),
        button("Remove the plugin", () => set(false)),
      );
    }
    const words =
      state === "outdated"
        ? "Umpire's plugin for Hermes is out of date."
        : "A plugin can make Hermes ask before every command.";
    return h(
      "div",
      "note caution line",
      h("p", "grow", words),
      button(state === "outdated" ? "Update the plugin…" : "Make Hermes ask…", () => install(consent)),
    );
  }

  return load();
}

function fixHint({ path, fix }: AgentStatus): string {
  if (fix?.startsWith("https:")) return "Get it from this page, and put its folder on the PATH:";
  return `To ${path ? "log in" : "install it"}, run this in a terminal:`;
}

/** The registry's agents that are not installed. */
function moreAgents(agents: AgentStatus[]): HTMLElement {
  const row = ({ name, label, fix }: AgentStatus) => [
    h("dt", {}, label),
    h("dd", { "data-agent": name }, copyable(fix ?? "")),
  ];
  return h(
    "details",
    "card registry",
    h("summary", {}, `${agents.length} more agents from the ACP registry, not tried`),
    h("p", "hint", "Install one with its command or from its page. Then choose it in a new run."),
    h("dl", "facts", agents.map(row)),
  );
}

function agentCard(agent: AgentStatus, command: string | undefined, remove: Child): HTMLElement {
  const untried = !agent.tried && h("span", "tag dim", "not tried against the real program");
  return h(
    "section",
    { class: "card stack agent", "data-agent": agent.name },
    h(
      "div",
      "row",
      h("h2", {}, agent.label),
      agent.version && h("span", "dim", agent.version),
      untried,
      readiness(agent),
      remove,
    ),
    h(
      "dl",
      "facts",
      agent.path && [h("dt", {}, "Program"), h("dd", {}, h("code", {}, agent.path))],
      command && [h("dt", {}, "Command"), h("dd", {}, h("code", {}, command))],
      [h("dt", {}, "Without asking"), h("dd", {}, withCode(agent.withoutAsking))],
      agent.note && [h("dt", {}, "Note"), h("dd", {}, withCode(agent.note))],
    ),
    agent.fix && h("div", "stack tight", h("p", "hint", fixHint(agent)), copyable(agent.fix)),
    agent.name === "hermes" && agent.path && pluginConsent(),
  );
}

/** Gives `false` if the name is taken and the user keeps what it has. */
async function addAgent(name: string, command: string, changed: () => unknown): Promise<boolean> {
  const old = new Map(Object.entries(await call("added_agents"))).get(name.trim().toLowerCase());
  if (old === undefined || old === command.trim())
    return call("add_agent", { name, command }).then(() => true);
  const detail = h("p", {}, "It runs ", h("code", {}, old), ". To keep it, give the new one another name.");
  if (!(await ask(`There is already an agent called ${name.trim()}`, detail, "Replace it"))) return false;
  await call("replace_agent", { name, command });
  offerUndo(`Replaced the agent \`${name.trim()}\`.`, () =>
    call("replace_agent", { name, command: old }).then(changed),
  );
  return true;
}

function addForm(changed: () => unknown): HTMLElement {
  const name = h("input", { type: "text", name: "agent-name", required: true, placeholder: "my-agent" });
  const command = codeInput({ name: "agent-command", required: true, placeholder: "my-agent --acp" });
  const add = async () => {
    if (!(await addAgent(name.value, command.value, changed))) return false;
    element.reset();
    element.dispatchEvent(new Event("input"));
    return changed();
  };
  const others =
    "For a program that reads its prompt from standard input, choose Another agent in a new run and give `cmd:COMMAND`.";
  const element: HTMLFormElement = form(
    "card stack",
    add,
    h("h2", {}, "Add an agent that speaks ACP"),
    h("div", "columns", field("Name", name), field("Command", command)),
    h("div", "line", h("button", { type: "submit" }, "Add agent"), h("p", "hint", withCode(others))),
  );
  return kept("new-agent", element);
}

export const agentsScreen: Screen = {
  path: "agents",
  title: "Agents",
  needsProject: false,
  sidebar: () => null,
  draw({ lifetime }) {
    const list = h("div", "stack");

    async function remove(name: string, command: string): Promise<void> {
      await call("remove_agent", { name });
      offerUndo(`Removed the agent \`${name}\`.`, () => call("add_agent", { name, command }).then(survey));
      await survey();
      hold();
    }

    const survey = coalesced(async () => {
      const [agents, added, path] = await Promise.all([
        call("survey_agents"),
        call("added_agents"),
        call("search_path"),
      ]);
      const commands = new Map(Object.entries(added));
      const card = (agent: AgentStatus) => {
        const command = commands.get(agent.name);
        const label = { class: "quiet weighty", "aria-label": `Remove ${agent.label}` };
        return agentCard(
          agent,
          command,
          command && button("Remove", () => remove(agent.name, command), label),
        );
      };
      const installed = agents.filter((agent) => agent.path);
      const missing = agents.filter((agent) => !agent.path);
      redraw(list, [agents, added], () => [
        !installed.length &&
          h("p", "note caution", "No agent is installed yet. Install one of these, then choose Check again."),
        [...installed, ...missing.filter((agent) => !agent.fromRegistry)].map(card),
        moreAgents(missing.filter((agent) => agent.fromRegistry)),
      ]);
      searched.textContent = path;
    });
    const searched = h("pre", "block");
    onReturn(lifetime, survey);
    return [
      pageHeader(
        "Agents",
        "The programs that write the code",
        button("Check again", () => go(location.hash)),
      ),
      h(
        "div",
        "scroll",
        h(
          "div",
          "page",
          loadInto(h("div", "stack"), "Asking each agent for its version…", () => survey().then(() => list)),
          addForm(survey),
          h("details", "dim", h("summary", {}, "Where Umpire looks for programs"), searched),
        ),
      ),
    ];
  },
};
