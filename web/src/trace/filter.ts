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

/** The search looks at previews, which are all that a list of steps holds. */
export function selectSteps(steps: readonly Step[], filter: StepFilter, search: string): Step[] {
  const wanted = search.trim().toLowerCase();
  return steps.filter(
    (step) =>
      passes[filter](step) && (!wanted || [step.label, step.tool, step.output].some((text) => text?.toLowerCase().includes(wanted))),
  );
}
