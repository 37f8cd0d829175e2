import { type ReactNode, useState } from "react";
import type { Guard } from "../api/types";
import { cx } from "../lib/cx";
import { Button, Field } from "../ui";
import { actions, edited, type Edits, limits } from "./limits";

interface Props {
  saved: Guard;
  /** What holds where a field is empty. Only a session's form has it. */
  inherited?: Guard;
  busy: boolean;
  /** Calls `done` once the guard is saved. */
  onSave: (guard: Guard, done: () => void) => void;
  /** Further buttons. */
  children?: ReactNode;
}

/** Holds only what has been typed, so the other fields follow changes that are made elsewhere. */
export function GuardForm({ saved, inherited, busy, onSave, children }: Props) {
  const [edits, setEdits] = useState<Edits>({});
  const [errors, setErrors] = useState<Edits>({});
  const bind = (key: keyof Guard) => ({
    value: edits[key] ?? String(saved[key] ?? ""),
    onChange: ({ target }: { target: { value: string } }) => {
      setEdits({ ...edits, [key]: target.value });
      setErrors({ ...errors, [key]: undefined });
    },
  });
  return (
    <form
      aria-label="Guard"
      className="@container space-y-4"
      onSubmit={(event) => {
        event.preventDefault();
        const outcome = edited(saved, edits);
        setErrors(outcome.errors);
        if (Object.keys(outcome.errors).length === 0) onSave(outcome.guard, () => setEdits({}));
      }}
    >
      <div className="grid grid-cols-2 gap-x-3 gap-y-4 @2xl:grid-cols-4">
        {limits
          .filter(({ shared }) => !inherited || !shared)
          .map(({ key, label, hint }) => (
            <Field key={key} label={label} hint={hint} error={errors[key]}>
              {(control) => (
                <input {...control} {...bind(key)} className={cx(control.className, "font-mono")} placeholder={String(inherited?.[key] ?? "no limit")} autoComplete="off" />
              )}
            </Field>
          ))}
        <div className={inherited && "@max-2xl:col-span-2"}>
          <Field label="At a limit">
            {(control) => (
              <select {...control} {...bind("action")}>
                <option value="">{actions[inherited?.action ?? "ask"]} (default)</option>
                {Object.entries(actions).map(([action, label]) => (
                  <option key={action} value={action}>
                    {label}
                  </option>
                ))}
              </select>
            )}
          </Field>
        </div>
      </div>
      <div className="flex flex-wrap items-center gap-2">
        <Button type="submit" variant="primary" busy={busy}>
          Save
        </Button>
        {children}
      </div>
    </form>
  );
}
