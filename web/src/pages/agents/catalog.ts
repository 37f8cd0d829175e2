import { useQuery } from "@tanstack/react-query";
import { api, unwrap } from "../../api/client";
import type { Schemas } from "../../api/types";
import { shellWord } from "../../lib/shell";
import { useParam } from "../../lib/url";

export type Catalog = Schemas["Catalog"];
export type Agent = Schemas["CatalogAgent"];
export type Observed = Schemas["ObservedAgent"];
export type Stats = Schemas["AgentStats"];

/** The chosen project's path, or undefined for all projects. */
export const useProject = () => useParam("project")[0] || undefined;

export const catalogKey = (project: string | undefined) => ["agents", project];

export function useCatalog() {
  const project = useProject();
  return useQuery({ queryKey: catalogKey(project), queryFn: () => unwrap(api.GET("/api/v1/agents", { params: { query: { project } } })) });
}

export const isBuiltIn = (agent: Agent) => agent.source === "built-in";

/** The first line of a description is the agent's purpose, and the rest says when to use it. */
export function splitDescription(description: string) {
  const [purpose = "", ...rest] = description.split("\n");
  return { purpose, when: rest.join("\n") };
}

export function observedName({ harness, origin, agent }: Observed): string {
  if (origin === "session") return `${harness} sessions`;
  return agent === "-" ? `${harness} subagents` : agent;
}

export const runnableHarnesses = (catalog: Catalog) => catalog.harnesses.filter(({ kinds }) => kinds.length > 0).map(({ name }) => name);

/** The command that starts a run of an agent. */
export const runCommand = (name: string) => `covey run --agent ${shellWord(name)} "TASK"`;
