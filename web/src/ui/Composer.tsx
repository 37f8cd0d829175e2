import { type ReactNode, useState } from "react";
import { useAction } from "../api/queries";
import { Button } from "./Button";
import { Field } from "./Field";
import { ErrorNote } from "./States";

interface Props {
  label: string;
  /** The button's text. */
  action: string;
  placeholder?: string;
  autoFocus?: boolean;
  send: (text: string) => Promise<unknown>;
  /** More controls, beside the button. */
  children?: ReactNode;
}

/** A box that sends its text, and keeps it until it has arrived. */
export function Composer({ label, action, placeholder, autoFocus, send, children }: Props) {
  const [text, setText] = useState("");
  const sending = useAction(send);
  const submit = () => {
    if (!text.trim() || sending.isPending) return;
    sending.mutate(text, { onSuccess: (_, sent) => setText((typed) => (typed === sent ? "" : typed)) });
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
            onChange={(event) => setText(event.target.value)}
            onKeyDown={(event) => {
              if (event.key === "Enter" && (event.metaKey || event.ctrlKey)) submit();
            }}
          />
        )}
      </Field>
      <ErrorNote error={sending.error} />
      <div className="flex flex-wrap items-end justify-end gap-2">
        {children}
        <Button disabled={!text.trim()} busy={sending.isPending} onClick={submit}>
          {action}
        </Button>
      </div>
    </div>
  );
}
