import { api, unwrap } from "../../api/client";
import type { Rule, Schemas } from "../../api/types";

export const editRules = (body: Schemas["RuleEdit"]) => unwrap(api.PATCH("/api/v1/rules", { body }));

/** Names the form of a rule, or that of a new one. A rule has no id, and its place changes with those above it. */
export const formKey = (rule?: Rule) => `rule\n${JSON.stringify(rule ?? "new")}`;
