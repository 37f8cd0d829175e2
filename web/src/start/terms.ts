// The terms that work runs on, whether it is started, resumed, followed up or landed. Each is named by its field in a request.
import type { Schemas } from "../api/types";
import { readField, setField } from "../lib/fields";
import { plural } from "../lib/figures";
import { parseCount } from "../lib/numbers";

/** As they are typed. What is empty comes from the agent or the settings. */
export const noTerms = {
  harness: "",
  model: "",
  permissions: "",
  on_quota: "",
  pause: "",
  retries: "",
  kind: "",
  parent: "",
  worktree: false,
  unchecked: false,
  check: "",
  check_retries: "",
  check_timeout: "",
  best_of: "",
  "limits.max_tokens": "",
  "limits.timeout": "",
  "limits.max_total_tokens": "",
  "limits.max_cost": "",
  "limits.max_workers": "",
};

export type Terms = typeof noTerms;
export type Term = keyof Terms;
export type TextTerm = Exclude<Term, "worktree" | "unchecked">;

export const checkTerms = ["unchecked", "check", "check_retries", "check_timeout"] as const;
export const limitTerms = ["limits.max_tokens", "limits.timeout", "limits.max_total_tokens", "limits.max_cost", "limits.max_workers"] as const;
/** Those that a workflow can also be resumed with. */
export const workflowTerms = ["harness", "model", "permissions", "on_quota", "pause", ...checkTerms, ...limitTerms] as const;

export const labels: Record<Term, string> = {
  harness: "Harness",
  model: "Model",
  permissions: "Permissions",
  on_quota: "If the quota is used up",
  pause: "Wait for me",
  retries: "Retries",
  kind: "Kind",
  parent: "Parent session",
  worktree: "In a worktree, to land later",
  unchecked: "Without a check",
  check: "Check",
  check_retries: "Check retries",
  check_timeout: "Time per check",
  best_of: "Best of",
  "limits.max_tokens": "Tokens per worker",
  "limits.timeout": "Time per worker",
  "limits.max_total_tokens": "Tokens per tree",
  "limits.max_cost": "Dollars per tree",
  "limits.max_workers": "Workers at once",
};

export const isBestOf = (terms: Terms, offered: readonly Term[]) => offered.includes("best_of") && parseCount(terms.best_of) > 1;

/** Whether another term leaves this one without effect. */
export const isOverruled = (name: Term, terms: Terms, offered: readonly Term[]) =>
  name === "worktree" ? isBestOf(terms, offered) : name.startsWith("check") && terms.unchecked;

const chosen = (terms: Terms, offered: readonly Term[]) => offered.filter((name) => !isOverruled(name, terms, offered) && String(terms[name] || "").trim());

type RequestTerms = Omit<Schemas["StartRequest"] & Schemas["ResumeRequest"], "tasks">;

/** The fields of a request that the offered terms set. It throws for one that cannot be read. */
export function toRequest(terms: Terms, offered: readonly Term[]): RequestTerms {
  const request: Record<string, unknown> = {};
  for (const name of chosen(terms, offered)) {
    const typed = terms[name];
    const value = typeof typed === "boolean" ? typed : readField(name, typed);
    if (name === "unchecked") request.check = "";
    else if (name !== "best_of" || value !== 1) setField(request, name, value);
  }
  return request;
}

function describe(name: Term, terms: Terms): string {
  if (name === "worktree" || name === "check") return name;
  if (name === "unchecked") return "no check";
  if (name === "harness" || name === "model") return terms[name];
  if (name === "parent") return "under a session";
  return `${labels[name].toLowerCase()} ${terms[name]}`;
}

/** Names the terms that are set, for while they are out of view. */
export function summarize(terms: Terms, offered: readonly Term[]): string {
  const set = chosen(terms, offered);
  const others = set.filter((name) => !name.startsWith("limits."));
  const limits = set.length - others.length;
  return [...others.map((name) => describe(name, terms)), ...(limits > 0 ? [plural(limits, "limit")] : [])].join(", ");
}
