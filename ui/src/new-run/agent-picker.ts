import type { AgentChoice, AgentStatus, ChallengeOptions } from "../generated/engine.ts";
import { h } from "../lib/dom.ts";
import { remember, remembered } from "../lib/preferences.ts";
import { codeInput, field, select } from "../lib/widgets.ts";

const OTHER = "other";

export interface AgentPicker {
  element: HTMLElement;
  chosen(): AgentChoice;
}

interface Offer {
  /** Choices that are no agent, and so have no model. */
  others?: [value: string, label: string][];
  /** The choice to start from. Without it, the first installed agent that is not the registry's. */
  usual?: string;
  /** Otherwise the last choice made under this name comes before the usual one. */
  forgets?: boolean;
}

export function agentPicker(
  label: string,
  name: string,
  agents: AgentStatus[],
  { others = [], usual, forgets }: Offer = {},
): AgentPicker {
  const option = (agent: AgentStatus): [string, string] => [
    agent.name,
    agent.label + (agent.path ? "" : " (not installed)"),
  ];
  const known = agents.filter((agent) => !agent.fromRegistry);
  const registry = agents
    .filter((agent) => agent.fromRegistry)
    .sort((one, other) => Number(!one.path) - Number(!other.path))
    .map(option);
  const options = [...others, ...known.map(option)];
  const list = select([...options, [OTHER, "Another agent…"]], { name });
  const untried = registry.map(([value, text]) => h("option", { value }, text));
  list.append(h("optgroup", { label: "From the ACP registry, not tried" }, untried));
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
  const last = forgets ? null : remembered(`agent.${name}`);
  const first = last ?? usual ?? (known.find((agent) => agent.path) ?? known[0])?.name ?? "";
  if ([...options, ...registry].some(([value]) => value === first)) list.value = first;
  else [list.value, custom.value] = [OTHER, first];
  const showInputs = () => {
    custom.hidden = list.value !== OTHER;
    model.hidden = others.some(([value]) => value === list.value);
  };
  list.addEventListener("change", showInputs);
  showInputs();
  return {
    element: h("div", "stack tight", h("div", "picker", field(label, list), model), custom),
    chosen() {
      const agent = list.value === OTHER ? custom.value.trim() : list.value;
      if (agent && !forgets) remember(`agent.${name}`, agent);
      return { name: agent, model: (!model.hidden && model.value.trim()) || null };
    },
  };
}

/** No agent's name can be one of these, since each holds a space. */
const [AUTOMATIC, NOBODY] = ["as usual", "no one"];

/** `when` says when the automatic one plays. */
export function challengerPicker(
  agents: AgentStatus[],
  when: string,
): { element: HTMLElement; chosen(): ChallengeOptions } {
  const { element, chosen } = agentPicker("Challenger", "challenger", agents, {
    others: [
      [AUTOMATIC, "Automatic"],
      [NOBODY, "None"],
    ],
    usual: AUTOMATIC,
    forgets: true,
  });
  element.append(h("p", "hint", `It tries to write a test that the work fails. ${when}`));
  return {
    element,
    chosen() {
      const agent = chosen();
      return { off: agent.name === NOBODY, agent: [AUTOMATIC, NOBODY].includes(agent.name) ? null : agent };
    },
  };
}
