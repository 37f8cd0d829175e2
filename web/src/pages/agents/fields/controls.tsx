import { type ChangeEvent, useId } from "react";
import { cx } from "../../../lib/cx";
import { Field, Select } from "../../../ui";
import type { Draft } from "../draft/useDraft";
import { type FieldOf, labels } from "../draft/values";

interface Props<T> {
  draft: Draft;
  field: FieldOf<T>;
  hint?: string;
}

const bind = (draft: Draft, field: FieldOf<string>) => ({
  value: draft.values[field],
  onChange: (event: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) => draft.set(field, event.target.value),
});

/** A line of text or, with `rows`, several. */
export function Text({ draft, field, hint, ...props }: Props<string> & { placeholder?: string; rows?: number; disabled?: boolean }) {
  return (
    <Field label={labels[field]} hint={hint} error={draft.errorOf(field)}>
      {(control) => (props.rows ? <textarea {...control} {...bind(draft, field)} {...props} /> : <input {...control} {...bind(draft, field)} {...props} autoComplete="off" />)}
    </Field>
  );
}

/** A number or a duration. `fallback` is what holds while it is empty. */
export function Amount({ draft, field, hint, fallback }: Props<string> & { fallback: string | number | undefined }) {
  return (
    <Field label={labels[field]} hint={hint} error={draft.errorOf(field)}>
      {(control) => (
        <input {...control} {...bind(draft, field)} className={cx(control.className, "font-mono")} placeholder={String(fallback ?? "no limit")} autoComplete="off" />
      )}
    </Field>
  );
}

/** One of some options. `unset` names the choice that leaves the key out. */
export function Choice({ draft, field, hint, options, unset, onChoose }: Props<string> & { options: readonly string[]; unset?: string; onChoose?: (option: string) => void }) {
  return (
    <Field label={labels[field]} hint={hint} error={draft.errorOf(field)}>
      {(control) => <Select {...control} unset={unset} options={options} value={draft.values[field]} onChange={onChoose ?? ((option) => draft.set(field, option))} />}
    </Field>
  );
}

export function Toggle({ draft, field, hint }: Props<boolean>) {
  const id = useId();
  const error = draft.errorOf(field);
  return (
    <div className="flex items-center justify-between gap-4">
      <div className="min-w-0">
        <label htmlFor={id} className="font-medium">
          {labels[field]}
        </label>
        <Note id={`${id}-note`} error={error} hint={hint} />
      </div>
      <button
        id={id}
        type="button"
        role="switch"
        aria-checked={draft.values[field]}
        aria-invalid={Boolean(error)}
        aria-describedby={`${id}-note`}
        onClick={() => draft.set(field, !draft.values[field])}
        className="group h-5 w-9 shrink-0 rounded-full bg-tint/20 p-0.5 outline-offset-2 transition-colors disabled:opacity-50 aria-checked:bg-accent"
      >
        <span className="block size-4 rounded-full bg-white transition-transform group-aria-checked:translate-x-4" />
      </button>
    </div>
  );
}

/** A control's hint or, in its place, its error. */
export function Note({ id, error, hint }: { id: string; error?: string; hint?: string }) {
  return (
    <p id={id} role={error ? "alert" : undefined} className={cx("text-xs", error ? "text-bad" : "text-muted")}>
      {error ?? hint}
    </p>
  );
}
