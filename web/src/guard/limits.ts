import type { Guard } from "../api/types";
import { readField } from "../lib/fields";

type LimitKey = Exclude<keyof Guard, "action">;

/** What has been typed, by key. */
export type Edits = Partial<Record<keyof Guard, string>>;

export const limits: readonly { key: LimitKey; label: string; hint?: string; shared?: boolean }[] = [
  { key: "max_tokens", label: "Tokens", hint: "Without cache reads, such as 2M." },
  { key: "max_cost", label: "Dollars" },
  { key: "max_subagents", label: "Subagents in all" },
  { key: "max_live_subagents", label: "Subagents at once" },
  { key: "max_depth", label: "Levels of subagents", hint: "With 1, a subagent starts none." },
  { key: "max_repeats", label: "Repeats of a call", hint: "With the same result, in a row." },
  { key: "daily_cost", label: "Dollars a day", hint: "All runs together, workers too.", shared: true },
  { key: "max_quota", label: "Percent of a quota", hint: "Of any window, for all runs of its harness.", shared: true },
];

export const actions = { warn: "Warn once", ask: "Hold, and ask", stop: "End the turn" };

/** Lays edits over a guard. An empty one removes its key, and one that cannot be read throws. */
export function edited(saved: Guard, edits: Edits): Guard {
  const typed = Object.entries(edits).map(([key, text]) => [key, text.trim() && readField(key, text)] as const);
  return Object.fromEntries(Object.entries({ ...saved, ...Object.fromEntries(typed) }).filter(([, value]) => value));
}
