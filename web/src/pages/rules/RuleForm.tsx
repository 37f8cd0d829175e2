import { useState } from "react";
import { ApiError } from "../../api/client";
import type { Rule } from "../../api/types";
import { Button, ErrorNote, Field } from "../../ui";
import { useRuleEdit } from "./edit";
import { ToolField } from "./ToolField";
import { tools } from "./tools";

const blank: Rule = { tool: "shell", match: "", decision: "allow" };

/** Adds a rule, or else changes the one that it is given. */
export function RuleForm({ rule, onClose }: { rule?: Rule; onClose: () => void }) {
  const [draft, setDraft] = useState(rule ?? blank);
  const change = (changes: Partial<Rule>) => setDraft({ ...draft, ...changes });
  const saving = useRuleEdit();
  const isDenial = draft.decision === "deny";
  const matchError = saving.error instanceof ApiError && saving.error.field === "match" ? saving.error : undefined;
  return (
    <form
      aria-label={rule ? "Change the rule" : "New rule"}
      className="space-y-3 p-4"
      onSubmit={(event) => {
        event.preventDefault();
        const add = { ...draft, match: draft.match.trim(), message: isDenial ? (draft.message ?? "").trim() : "" };
        saving.mutate({ add, ...(rule && { remove: rule }) }, { onSuccess: onClose });
      }}
    >
      <div className="grid gap-3 sm:grid-cols-[7rem_7rem_1fr]">
        <Field label="Decision">
          {(control) => (
            <select {...control} value={draft.decision} onChange={(event) => change({ decision: event.target.value as Rule["decision"] })}>
              <option>allow</option>
              <option>deny</option>
            </select>
          )}
        </Field>
        <ToolField value={draft.tool} onChange={(tool) => change({ tool })} />
        <Field label="Match" hint={tools[draft.tool].hint} error={matchError ? `${matchError.message}. ${matchError.fix}` : ""}>
          {(control) => (
            <input
              {...control}
              autoFocus
              spellCheck={false}
              placeholder={tools[draft.tool].pattern}
              value={draft.match}
              onChange={(event) => change({ match: event.target.value })}
            />
          )}
        </Field>
      </div>
      {isDenial && (
        <Field label="Message" hint="What the model is told, such as what to do instead.">
          {(control) => <input {...control} value={draft.message ?? ""} onChange={(event) => change({ message: event.target.value })} />}
        </Field>
      )}
      <label className="flex w-fit items-center gap-2">
        <input type="checkbox" className="accent-accent" checked={draft.watched ?? false} onChange={(event) => change({ watched: event.target.checked })} />
        Also for the sessions that I start myself
      </label>
      {!matchError && <ErrorNote error={saving.error} />}
      <div className="flex gap-2">
        <Button type="submit" variant="primary" busy={saving.isPending}>
          Save
        </Button>
        <Button variant="ghost" onClick={onClose}>
          Cancel
        </Button>
      </div>
    </form>
  );
}
