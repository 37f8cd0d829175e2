import { useLocationProperty } from "wouter/use-browser-location";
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
    field: (name: string, tab: string, node?: string) => path([name, tab], node ? { node } : {}),
    /** `was` is an old name that some settings still have. */
    renamed: (name: string, was?: string) => path([name, "identity"], was ? { was } : {}),
    observed: ({ harness, agent }: Observed) => path(["-", harness], agent ? { type: agent } : {}),
  };
}

/** The agent that the address names. wouter decodes a path by half, after which a % is no longer told from an escape. */
export function useAgentName(): string {
  const [, , written = ""] = useLocationProperty(() => location.pathname).split("/");
  try {
    return decodeURIComponent(written);
  } catch {
    return written; // typed by hand, with a bare %
  }
}
