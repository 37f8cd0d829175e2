import { readField, setField, UnreadableField } from "../../../lib/fields";
import { type Agent, splitDescription } from "../catalog";

/** An agent as its controls hold it. Most fields are named by their key in covey.json. */
export function valuesOf(agent: Agent) {
  const { tools, limits, recursion } = agent;
  const text = (value: string | number | undefined) => String(value ?? "");
  return {
    name: agent.name,
    ...splitDescription(agent.description),
    prompt: agent.prompt,
    harness: agent.harness,
    model: agent.model,
    kind: agent.kind,
    context: text(agent.context),
    execution: text(agent.execution),
    permissions: text(agent.permissions),
    worktree: agent.worktree ?? false,
    retries: text(agent.retries),
    fallback: text(agent.fallback),
    "tools.edit": !tools.no_edit,
    "tools.shell": !tools.no_shell,
    "tools.web": !tools.no_web,
    "limits.max_tokens": text(limits?.max_tokens),
    "limits.timeout": text(limits?.timeout),
    "limits.max_total_tokens": text(limits?.max_total_tokens),
    "limits.max_cost": text(limits?.max_cost),
    "recursion.enabled": recursion.enabled,
    "recursion.mode": recursion.mode ?? "both",
    "recursion.max_workers": text(recursion.max_workers),
    "recursion.max_tokens": text(recursion.max_tokens),
    "recursion.timeout": text(recursion.timeout),
    "recursion.allowed_agents": recursion.allowed_agents ?? [],
  };
}

export type Values = ReturnType<typeof valuesOf>;
export type FieldName = keyof Values;
export type Value = Values[FieldName];
export type FieldOf<T> = { [F in FieldName]: Values[F] extends T ? F : never }[FieldName];

export const labels: Record<FieldName, string> = {
  name: "Name",
  purpose: "Purpose",
  when: "When to use it",
  prompt: "System prompt",
  harness: "Harness",
  model: "Model",
  kind: "Kind",
  context: "Context from its parent",
  execution: "Execution",
  permissions: "Permissions",
  worktree: "Own worktree",
  retries: "Retries",
  fallback: "Fallback",
  "tools.edit": "Edit files",
  "tools.shell": "Run commands",
  "tools.web": "Use the web",
  "limits.max_tokens": "Tokens per run",
  "limits.timeout": "Time per run",
  "limits.max_total_tokens": "Tokens per tree",
  "limits.max_cost": "Dollars per tree",
  "recursion.enabled": "Recursion",
  "recursion.mode": "Mode",
  "recursion.max_workers": "Most workers at once",
  "recursion.max_tokens": "Tokens per worker",
  "recursion.timeout": "Time per worker",
  "recursion.allowed_agents": "Allowed agents",
};

export const isSame = (a: Value, b: Value) => JSON.stringify(a) === JSON.stringify(b);

/** The key in covey.json that a field is saved under. */
export const keyOf = (field: FieldName) => (field === "purpose" || field === "when" ? "description" : field);

/** Whether a field is shown, and so saved, as the switches above it stand. */
export function isInUse(field: FieldName, values: Values): boolean {
  if (field === "context" || field === "execution") return values.kind === "subagent";
  return !field.startsWith("recursion.") || field === "recursion.enabled" || values["recursion.enabled"];
}

/** A key's value as covey.json has it, or undefined if it is empty. */
function setting(key: ReturnType<typeof keyOf>, values: Values): unknown {
  const value = key === "description" ? `${values.purpose}\n${values.when}` : values[key];
  if (typeof value === "boolean") return value;
  if (Array.isArray(value)) return value.length > 0 ? value : undefined;
  if (!value.trim()) return undefined;
  if (key === "prompt" || key === "description") return value.trimEnd();
  return readField(key, value);
}

/** The edit of an agent's entry that saves some fields. The name is not among an entry's keys. */
export function editOf(fields: readonly FieldName[], values: Values) {
  const keys = new Set(fields.filter((field) => field !== "name").map(keyOf));
  if (keys.has("harness")) keys.add("model").add("kind"); // a change of harness alters what these inherit
  const changes: Record<string, unknown> = {};
  const clear: string[] = [];
  for (const key of keys) {
    const value = setting(key, values);
    if (value === undefined) clear.push(key);
    else setField(changes, key, value);
  }
  if (!fields.includes("name")) return { changes, clear };
  if (!values.name.trim()) throw new UnreadableField("name", "Give it a name.");
  return { changes, clear, name: values.name.trim() };
}
