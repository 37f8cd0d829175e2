import type { ReactNode } from "react";
import { useForm } from "../lib/form";
import { Button } from "./Button";
import { Field } from "./Field";
import { ErrorNote } from "./States";

interface Props {
  /** Names what the text is for, such as a run. The text is kept under it. */
  subject: string;
  label: string;
  /** The button's text. */
  action: string;
  placeholder?: string;
  autoFocus?: boolean;
  send: (text: string) => Promise<unknown>;
  /** More controls, beside the button. */
  children?: ReactNode;
}

const blank = { text: "" };

/** A box that sends its text, and keeps it until it has arrived. */
export function Composer({ subject, label, action, placeholder, autoFocus, send, children }: Props) {
  const form = useForm(`message\n${subject}`, blank, ({ text }) => send(text));
  const { text } = form.values;
  const submit = () => {
    if (text.trim()) form.submit();
  };
  return (
    <div className="space-y-2.5">
      <Field label={label}>
        {(control) => (
          <textarea
            {...control}
            rows={2}
            autoFocus={autoFocus}
            value={text}
            placeholder={placeholder}
            onChange={(event) => form.set({ text: event.target.value })}
            onKeyDown={(event) => {
              if (event.key === "Enter" && (event.metaKey || event.ctrlKey)) submit();
            }}
          />
        )}
      </Field>
      <ErrorNote error={form.error} />
      <div className="flex flex-wrap items-end justify-end gap-2">
        {children}
        <Button disabled={!text.trim()} busy={form.isPending} onClick={submit}>
          {action}
        </Button>
      </div>
    </div>
  );
}
