import type { ComponentProps } from "react";
import { Field } from "../../../ui";
import { isBestOf, type Options } from "./options";

export function RunOptions({ options, onChange }: { options: Options; onChange: (options: Options) => void }) {
  const field = (name: Exclude<keyof Options, "worktree" | "unchecked" | "waitsForQuota">, label: string, input: ComponentProps<"input">, hint?: string) => (
    <Field label={label} hint={hint}>
      {(control) => (
        <input {...control} {...input} spellCheck={false} value={options[name]} onChange={(event) => onChange({ ...options, [name]: event.target.value })} />
      )}
    </Field>
  );
  const isSeveral = isBestOf(options);
  return (
    <div className="space-y-3 border-t px-1 pt-3 pb-1">
      <div className="flex flex-wrap gap-x-6 gap-y-2">
        <label className="flex items-center gap-2">
          <input
            type="checkbox"
            checked={options.worktree || isSeveral}
            disabled={isSeveral}
            onChange={(event) => onChange({ ...options, worktree: event.target.checked })}
          />
          In a worktree, to land later
        </label>
        <label className="flex items-center gap-2">
          <input type="checkbox" checked={options.unchecked} onChange={(event) => onChange({ ...options, unchecked: event.target.checked })} />
          Without a check
        </label>
        <label className="flex items-center gap-2">
          <input type="checkbox" checked={options.waitsForQuota} onChange={(event) => onChange({ ...options, waitsForQuota: event.target.checked })} />
          Wait if the quota is used up
        </label>
      </div>
      <div className="grid grid-cols-2 gap-3 sm:grid-cols-[minmax(0,1fr)_7rem_7rem] max-sm:*:first:col-span-full">
        {field("check", "Check", { placeholder: "The project's, if it has one", disabled: options.unchecked }, "A command that must succeed on the work.")}
        {field("checkRetries", "Check retries", { type: "number", min: 0, placeholder: "Default", disabled: options.unchecked })}
        {field("bestOf", "Best of", { type: "number", min: 1, placeholder: "1" })}
      </div>
      {isSeveral && (
        <div className="grid gap-3 sm:grid-cols-2">
          {field("harnesses", "Harnesses", { placeholder: "The agent's" }, "With commas: claude, codex")}
          {field("models", "Models", { placeholder: "The agent's" }, "With commas. With several harnesses, one for each.")}
        </div>
      )}
    </div>
  );
}
