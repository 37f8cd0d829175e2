import type { Guard } from "../api/types";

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

const isDollars = (key: LimitKey) => key.endsWith("cost");

/** Reads 200000, 200,000, 200k or 0.2M, and dollars such as $2.50. Anything else is NaN. */
function parseLimit(key: LimitKey, typed: string): number {
  if (key === "max_quota") return /^([1-9]\d?|100)%?$/.test(typed) ? parseInt(typed, 10) : NaN;
  const [, digits = "", fraction = "", unit = ""] = /^\$?(\d+|\d{1,3}(?:,\d{3})+)(\.\d+)?([km])?$/.exec(typed.toLowerCase()) ?? [];
  const limit = Number(digits.replaceAll(",", "") + fraction + ({ k: "e3", m: "e6" }[unit] ?? ""));
  const isCount = Number.isSafeInteger(limit) && !typed.startsWith("$") && (!fraction || unit);
  return limit > 0 && (isDollars(key) || isCount) ? limit : NaN;
}

function advice(key: LimitKey): string {
  if (key === "max_quota") return "Give a whole percentage from 1 to 100, such as 90.";
  return isDollars(key) ? "Give an amount above zero, such as 2.50." : "Give a whole number above zero, such as 3 or 200k.";
}

/** Lays edits over a guard. An empty one removes its key. */
export function edited(saved: Guard, edits: Edits): { guard: Guard; errors: Edits } {
  const action = edits.action ?? saved.action;
  const guard: Guard = action ? { action: action as keyof typeof actions } : {};
  const errors: Edits = {};
  for (const { key } of limits) {
    const typed = edits[key]?.trim();
    const limit = typed ? parseLimit(key, typed) : typed === undefined && saved[key];
    if (limit) guard[key] = limit;
    else if (typed) errors[key] = advice(key);
  }
  return { guard, errors };
}
