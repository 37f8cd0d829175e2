import type { ComponentProps, ReactNode } from "react";
import { faultyField, fieldError } from "../lib/fields";
import { Field } from "./Field";
import { ErrorNote } from "./States";

type Control = Parameters<ComponentProps<typeof Field>["children"]>[0];

interface Props {
  /** The form's error. It is shown here if it is about the request's field `name`. */
  error: Error | null;
  name: string;
  label: string;
  hint?: string;
  children: (control: Control & { ref: typeof focus | undefined }) => ReactNode;
}

const focus = (element: HTMLElement | null) => element?.focus();

/** A Field that shows the error about it, and then takes the focus. */
export function FormField({ error, name, label, hint, children }: Props) {
  const fault = fieldError(error, name);
  return (
    <Field label={label} hint={hint} error={fault}>
      {(control) => children({ ...control, ref: fault ? focus : undefined })}
    </Field>
  );
}

/** A form's error, unless one of its `fields` shows that. */
export function FormError({ error, fields }: { error: Error | null; fields: readonly string[] }) {
  return <ErrorNote error={fields.includes(faultyField(error)) ? null : error} />;
}
