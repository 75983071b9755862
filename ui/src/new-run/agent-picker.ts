import type { AgentChoice, AgentStatus } from "../generated/engine.ts";
import { h } from "../lib/dom.ts";
import { remember, remembered } from "../lib/preferences.ts";
import { codeInput, field, select } from "../lib/widgets.ts";

const OTHER = "other";

export interface AgentPicker {
  element: HTMLElement;
  chosen(): AgentChoice;
}

/** Starts from the last choice made under this name, or else from the first installed agent. */
export function agentPicker(
  label: string,
  name: string,
  agents: AgentStatus[],
  offerMe = false,
): AgentPicker {
  const options = agents.map((agent): [string, string] => [
    agent.name,
    agent.label + (agent.path ? "" : " (not installed)"),
  ]);
  if (offerMe) options.push(["me", "Me, in my own editor"]);
  const list = select([...options, [OTHER, "Another agent…"]], { name });
  const custom = codeInput({
    name: `${name}-command`,
    "aria-label": `${label}: command`,
    placeholder: "acp:COMMAND or cmd:COMMAND",
  });
  const model = h("input", {
    type: "text",
    name: `${name}-model`,
    "aria-label": `${label}: model`,
    placeholder: "Its usual model",
    spellcheck: "false",
  });
  const first = remembered(`agent.${name}`) ?? (agents.find((agent) => agent.path) ?? agents[0])?.name ?? "";
  if (options.some(([value]) => value === first)) list.value = first;
  else [list.value, custom.value] = [OTHER, first];
  const showCustom = () => custom.toggleAttribute("hidden", list.value !== OTHER);
  list.addEventListener("change", showCustom);
  showCustom();
  return {
    element: h("div", "stack tight", h("div", "picker", field(label, list), model), custom),
    chosen() {
      const agent = list.value === OTHER ? custom.value.trim() : list.value;
      if (agent) remember(`agent.${name}`, agent);
      return { name: agent, model: model.value.trim() || null };
    },
  };
}
