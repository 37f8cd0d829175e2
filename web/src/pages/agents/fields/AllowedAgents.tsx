import { useId } from "react";
import { plural } from "../../../lib/figures";
import type { Agent } from "../catalog";
import type { Draft } from "../draft/useDraft";
import { labels } from "../draft/values";
import { Note } from "./controls";

const field = "recursion.allowed_agents";

export function AllowedAgents({ draft, agents }: { draft: Draft; agents: readonly Agent[] }) {
  const id = useId();
  const allowed = draft.values[field];
  const harnessOf = new Map(agents.map(({ name, harness }) => [name, harness || "any harness"]));
  const toggle = (name: string) => {
    const ticked = allowed.includes(name) ? allowed.filter((other) => other !== name) : [...allowed, name];
    // The file's order stays: its first is the default where coder is not allowed.
    draft.set(field, [...new Set([...draft.saved[field].filter((other) => ticked.includes(other)), ...ticked.toSorted()])]);
  };
  const error = draft.errorOf(field);
  return (
    <fieldset aria-describedby={id} className="min-w-0 space-y-1.5">
      <legend className="text-xs font-medium text-soft">{labels[field]}</legend>
      <div className="grid gap-x-3 gap-y-1.5 @md:grid-cols-2 @4xl:grid-cols-4">
        {[...new Set([...harnessOf.keys(), ...draft.saved[field]])].map((name) => (
          <label
            key={name}
            className="flex h-8 cursor-pointer items-center gap-2.5 rounded-lg border px-2.5 transition-colors hover:bg-card has-checked:border-accent/40 has-checked:bg-accent/6"
          >
            <input type="checkbox" checked={allowed.includes(name)} aria-invalid={Boolean(error) && allowed.includes(name)} onChange={() => toggle(name)} className="outline-offset-2" />
            <span className="min-w-0 flex-1 truncate">{name}</span>
            <span className="text-xs text-muted">{harnessOf.get(name) ?? "not defined"}</span>
          </label>
        ))}
      </div>
      <Note
        id={id}
        error={error}
        hint={allowed.length > 0 ? `It may start ${plural(allowed.length, "agent")}, and no other.` : "With none ticked, it may start any agent."}
      />
    </fieldset>
  );
}
