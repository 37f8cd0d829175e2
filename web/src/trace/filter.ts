import type { Step } from "../api/types";

export const stepFilters = ["all", "messages", "tools", "model", "errors"] as const;

type StepFilter = (typeof stepFilters)[number];

const passes: Record<StepFilter, (step: Step) => boolean> = {
  all: () => true,
  messages: ({ kind }) => kind === "prompt" || kind === "message",
  tools: ({ kind }) => kind === "tool",
  model: ({ kind }) => kind === "call",
  errors: ({ failed }) => failed === true,
};

/** A list of steps holds only previews. `found` has the ids of those whose whole text matches, once the daemon has told. */
export function selectSteps(steps: readonly Step[], filter: StepFilter, search: string, found: readonly string[] = []): Step[] {
  const wanted = search.toLowerCase();
  const foundIds = new Set(found);
  const matches = (step: Step) =>
    foundIds.has(step.id) || [step.label, step.tool, step.output].some((text) => text?.toLowerCase().includes(wanted));
  return steps.filter((step) => passes[filter](step) && (!wanted || matches(step)));
}
