import { type Observed, useProject } from "./catalog";

/** Builds the addresses under /agents, each of which keeps the chosen project. */
export function usePaths() {
  const project = useProject();
  const path = (parts: string[], params: Record<string, string> = {}) => {
    const query = new URLSearchParams({ ...params, ...(project && { project }) }).toString();
    return ["/agents", ...parts.map(encodeURIComponent)].join("/") + (query && `?${query}`);
  };
  return {
    list: path([]),
    agent: (name: string, ...view: string[]) => path([name, ...view]),
    observed: ({ harness, agent }: Observed) => path(["-", harness], agent ? { type: agent } : {}),
  };
}
