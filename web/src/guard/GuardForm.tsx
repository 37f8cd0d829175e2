import type { ReactNode } from "react";
import type { Guard } from "../api/types";
import { cx } from "../lib/cx";
import { useForm } from "../lib/form";
import { Button, Field, FormError, FormField, Select } from "../ui";
import { actions, edited, type Edits, limits } from "./limits";

interface Props {
  /** Names whose guard it is. What is typed is kept under it. */
  subject: string;
  saved: Guard;
  /** What holds where a field is empty. Only a session's form has it. */
  inherited?: Guard;
  save: (guard: Guard) => Promise<unknown>;
  /** For a form that can be left without saving. */
  onCancel?: () => void;
  /** Further buttons. */
  children?: ReactNode;
}

const noEdits: Edits = {};
const actionChoices = Object.entries(actions).map(([value, label]) => ({ value, label }));

/** Holds only what has been typed, so the other fields follow changes that are made elsewhere. */
export function GuardForm({ subject, saved, inherited, save, onCancel, children }: Props) {
  const form = useForm(`guard\n${subject}`, noEdits, (edits) => save(edited(saved, edits)));
  const textOf = (key: keyof Guard) => form.values[key] ?? String(saved[key] ?? "");
  const offered = limits.filter(({ shared }) => !inherited || !shared);
  const cancel = () => {
    form.discard();
    onCancel?.();
  };

  return (
    <form
      aria-label="Guard"
      className="@container space-y-4"
      onSubmit={(event) => {
        event.preventDefault();
        form.submit();
      }}
    >
      <div className="grid grid-cols-2 gap-x-3 gap-y-4 @2xl:grid-cols-4">
        {offered.map(({ key, label, hint }) => (
          <FormField key={key} error={form.error} name={key} label={label} hint={hint}>
            {(control) => (
              <input
                {...control}
                className={cx(control.className, "font-mono")}
                placeholder={String(inherited?.[key] ?? "no limit")}
                autoComplete="off"
                value={textOf(key)}
                onChange={(event) => form.set({ [key]: event.target.value })}
              />
            )}
          </FormField>
        ))}
        <div className="@max-2xl:col-span-2">
          <Field label="At a limit">
            {(control) => (
              <Select
                {...control}
                unset={`${actions[inherited?.action ?? "ask"]} (default)`}
                options={actionChoices}
                value={textOf("action")}
                onChange={(action) => form.set({ action })}
              />
            )}
          </Field>
        </div>
      </div>
      <FormError error={form.error} fields={offered.map(({ key }) => key)} />
      <div className="flex flex-wrap items-center gap-2">
        <Button type="submit" variant="primary" busy={form.isPending}>
          Save
        </Button>
        {onCancel && (
          <Button variant="ghost" onClick={cancel}>
            Cancel
          </Button>
        )}
        {children}
        <span role="status" className="text-good">
          {form.isSent && "Saved"}
        </span>
      </div>
    </form>
  );
}
