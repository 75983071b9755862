import { call } from "../backend.ts";
import type { AgentStatus, HermesPlugin } from "../generated/engine.ts";
import { ask } from "../lib/dialog.ts";
import { type Child, h } from "../lib/dom.ts";
import { withCode } from "../lib/problem.ts";
import { button, codeInput, copyable, field, form, loadInto, pageHeader, sign } from "../lib/widgets.ts";
import { startPractice } from "../shell/projects.ts";
import type { Screen } from "../shell/router.ts";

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
        : "Your deny rules hold with Hermes. A plugin also makes it ask before every other command.";
    return h(
      "div",
      "note caution line",
      h("p", "grow", words),
      button(state === "outdated" ? "Update the plugin…" : "Make Hermes ask…", () => install(consent)),
    );
  }

  return load();
}

function agentCard(agent: AgentStatus, remove: Child): HTMLElement {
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
      [h("dt", {}, "Without asking"), h("dd", {}, withCode(agent.withoutAsking))],
      agent.note && [h("dt", {}, "Note"), h("dd", {}, withCode(agent.note))],
    ),
    agent.fix &&
      h(
        "div",
        "stack tight",
        h("p", "hint", `To ${agent.path ? "log in" : "install it"}, run this in a terminal:`),
        copyable(agent.fix),
      ),
    agent.name === "hermes" && agent.path && pluginConsent(),
  );
}

function addForm(added: () => void): HTMLElement {
  const name = h("input", { type: "text", name: "agent-name", required: true, placeholder: "goose" });
  const command = codeInput({ name: "agent-command", required: true, placeholder: "goose acp" });
  const add = async () => {
    await call("add_agent", { name: name.value, command: command.value });
    added();
  };
  const others =
    "For a program that reads its prompt from standard input, choose Another agent in a new run and give `cmd:COMMAND`.";
  return form(
    "card stack",
    add,
    h("h2", {}, "Add an agent that speaks ACP"),
    h("div", "columns", field("Name", name), field("Command", command)),
    h("div", "line", h("button", { type: "submit" }, "Add agent"), h("p", "hint", withCode(others))),
  );
}

export const agentsScreen: Screen = {
  path: "agents",
  title: "Agents",
  needsProject: false,
  sidebar: () => null,
  draw() {
    const page = h("div", "page");
    const removal = ({ name, label }: AgentStatus) =>
      button("Remove", () => call("remove_agent", { name }).then(survey), {
        class: "quiet",
        "aria-label": `Remove ${label}`,
      });
    const survey = (): HTMLElement =>
      loadInto(page, "Asking each agent for its version…", async () => {
        const [agents, added] = await Promise.all([call("survey_agents"), call("added_agents")]);
        const ordered = [...agents.filter((agent) => agent.path), ...agents.filter((agent) => !agent.path)];
        const none =
          !agents.some((agent) => agent.path) &&
          h("p", "note caution", "No agent is installed yet. Install one of these, then choose Check again.");
        const searched = h(
          "details",
          "dim",
          h("summary", {}, "Where Umpire looks for programs"),
          h("pre", "block", await call("search_path")),
        );
        return h(
          "div",
          "stack",
          none,
          ordered.map((agent) => agentCard(agent, added.includes(agent.name) && removal(agent))),
          addForm(survey),
          searched,
        );
      });
    return [
      pageHeader("Agents", "The programs that write the code", button("Check again", survey)),
      h("div", "scroll", survey()),
    ];
  },
};
