import type { Schemas } from "../api/types";
import { compact, dollars } from "../lib/figures";
import type { Target } from "./draft";
import type { TextTerm } from "./terms";

type Defaults = Partial<Record<TextTerm, string>>;

/** The limits that are set, as their fields would show them. */
export function limitDefaults({ max_tokens, timeout, max_total_tokens, max_cost, max_workers }: Schemas["Limits"]): Defaults {
  return {
    "limits.max_tokens": max_tokens ? compact(max_tokens) : undefined,
    "limits.timeout": timeout,
    "limits.max_total_tokens": max_total_tokens ? compact(max_total_tokens) : undefined,
    "limits.max_cost": max_cost ? dollars(max_cost) : "No limit",
    "limits.max_workers": max_workers?.toString(),
  };
}

/** What holds where a term is left empty. It leaves out those in which a workflow's or a team's agents may differ. */
export function defaultsOf({ kind, name }: Target, catalog: Schemas["Catalog"]): Defaults {
  const agent = kind === "workflow" ? undefined : catalog.agents.find((each) => each.name === name);
  const limits = { ...catalog.limits, ...agent?.limits };
  const check = "The project's, if it has one";
  if (kind !== "batch") {
    const { max_total_tokens, max_cost } = limits;
    return { check, ...limitDefaults({ max_total_tokens, max_cost, max_workers: agent?.recursion.max_workers ?? catalog.limits.max_workers }) };
  }
  const permissions = agent?.permissions ?? catalog.permissions;
  return { check, best_of: "1", harness: agent?.harness, model: agent?.model, kind: agent?.kind, permissions, ...limitDefaults(limits) };
}
