import { Bot, Cpu, GitFork, type LucideIcon, Wrench } from "lucide-react";
import type { Catalog } from "../catalog";
import type { Values } from "../draft/values";

/** One node of the canvas. */
export interface Part {
  id: string;
  parent?: string;
  icon: LucideIcon;
  title: string;
  detail: string;
  /** For an agent that this one may start. */
  agent?: string;
  isOff?: boolean;
}

const runsOn = ({ harness, model }: { harness: string; model: string }) => `${harness || "any harness"} · ${model || "default model"}`;

/** The agent, its model, its tools, its recursion and the agents that it may start. */
export function partsOf(name: string, values: Values, catalog: Catalog): Part[] {
  const tools = ["read", ...(["edit", "shell", "web"] as const).filter((tool) => values[`tools.${tool}`])];
  const { "recursion.enabled": isOn, "recursion.mode": mode, "recursion.allowed_agents": allowed } = values;
  const atOnce = values["recursion.max_workers"] || catalog.limits.max_workers;
  const startable = catalog.agents.filter((agent) => isOn && (allowed.length === 0 || allowed.includes(agent.name)));
  return [
    { id: "agent", icon: Bot, title: name, detail: values.purpose || "Prompt and limits" },
    { id: "model", parent: "agent", icon: Cpu, title: "Model", detail: runsOn(values) },
    { id: "tools", parent: "agent", icon: Wrench, title: "Tools", detail: tools.join(" · ") },
    {
      id: "recursion",
      parent: "agent",
      icon: GitFork,
      title: "Recursion",
      detail: isOn ? `${mode === "both" ? "tasks, teams" : mode} · ${String(atOnce)} at once` : "off",
      isOff: !isOn,
    },
    ...startable.map((agent) => ({ id: `agent:${agent.name}`, parent: "recursion", icon: Bot, title: agent.name, detail: runsOn(agent), agent: agent.name })),
  ];
}

export const nodeSize = { width: 236, height: 56 };

/** Lays parts out in a column per level, or as an indented list where there is no room for that. */
export function positionOf(part: Part, parts: readonly Part[], isNarrow: boolean) {
  const level = part.agent ? 2 : Number(Boolean(part.parent));
  if (isNarrow) return { x: level * 48, y: parts.indexOf(part) * (nodeSize.height + 12) };
  const siblings = parts.filter(({ parent }) => parent === part.parent);
  const offset = siblings.indexOf(part) - (siblings.length - 1) / 2;
  const spacing = nodeSize.height + 36;
  return { x: level * (nodeSize.width + 56), y: part.agent ? spacing + offset * (nodeSize.height + 12) : offset * spacing };
}
