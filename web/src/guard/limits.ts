import type { Guard } from "../api/types";
import { advice, parseCount, parseDollars, parsePercent } from "../lib/numbers";

export type LimitKey = Exclude<keyof Guard, "action">;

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

const parsers = { count: parseCount, dollars: parseDollars, percent: parsePercent };

function kindOf(key: LimitKey): keyof typeof parsers {
  if (key === "max_quota") return "percent";
  return key.endsWith("cost") ? "dollars" : "count";
}

/** Lays edits over a guard. An empty one removes its key. */
export function edited(saved: Guard, edits: Edits): { guard: Guard; errors: Edits } {
  const action = edits.action ?? saved.action;
  const guard: Guard = action ? { action: action as keyof typeof actions } : {};
  const errors: Edits = {};
  for (const { key } of limits) {
    const typed = edits[key]?.trim();
    const limit = typed ? parsers[kindOf(key)](typed) : typed === undefined && saved[key];
    if (limit) guard[key] = limit;
    else if (typed) errors[key] = advice[kindOf(key)];
  }
  return { guard, errors };
}
