import { Check } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { cx } from "../../../lib/cx";
import { plural } from "../../../lib/figures";
import { Button } from "../../../ui";
import { Conflict } from "./Conflict";
import { SaveError } from "./SaveError";
import type { Draft } from "./useDraft";
import { labels } from "./values";

/** Some of a draft's fields, over a bar that saves the whole draft. */
export function DraftForm({ draft, children }: { draft: Draft; children: ReactNode }) {
  const { agent, changed, conflicts, saving } = draft;
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (saving.error) form.current?.querySelector<HTMLElement>("[aria-invalid=true]")?.focus();
  }, [saving.error]);

  const isChanged = changed.length > 0;
  const canSave = isChanged && conflicts.length === 0;
  return (
    <form
      ref={form}
      className="group/draft flex min-h-0 flex-1 flex-col"
      onSubmit={(event) => {
        event.preventDefault();
        if (canSave) saving.mutate();
      }}
    >
      <div className="flex-1 overflow-y-auto">
        <fieldset disabled={!agent.editable} className="@container min-w-0 space-y-4 p-4">
          {children}
        </fieldset>
      </div>
      <div className={cx("space-y-2.5 border-t px-4 py-2.5", isChanged && "sticky bottom-0 bg-raised")}>
        {conflicts.map((field) => (
          <Conflict key={field} draft={draft} field={field} />
        ))}
        <SaveError draft={draft} />
        <div className="flex items-center gap-2">
          <p role="status" className="min-w-0 flex-1 text-xs text-muted wrap-anywhere">
            <Progress draft={draft} />
          </p>
          {isChanged && (
            <Button variant="ghost" onClick={draft.discard}>
              Discard
            </Button>
          )}
          <Button type="submit" variant={canSave ? "primary" : "secondary"} disabled={!canSave} busy={saving.isPending}>
            Save
          </Button>
        </div>
      </div>
    </form>
  );
}

function Progress({ draft: { agent, changed, saving, errorOf } }: { draft: Draft }) {
  const invalid = changed.find(errorOf);
  if (!agent.editable) return `Read-only: covey cannot write ${agent.file}.`;
  if (invalid) return <span className="text-bad">Not saved: check “{labels[invalid]}”.</span>;
  if (changed.length > 0) return <span title={changed.map((field) => labels[field]).join(", ")}>{plural(changed.length, "unsaved change")}</span>;
  if (!saving.isSuccess) return "Changes hold from the next run.";
  return (
    <span className="inline-flex items-center gap-1.5 align-middle text-soft">
      <Check size={14} className="text-good" /> Saved
    </span>
  );
}
