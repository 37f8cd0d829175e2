import type { ReactNode } from "react";
import { useAction } from "../api/queries";
import { useUnsent } from "../lib/unsent";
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

/** A box that sends its text, and keeps it until it has arrived. */
export function Composer({ subject, label, action, placeholder, autoFocus, send, children }: Props) {
  const [text, setText] = useUnsent(`message\n${subject}`, "");
  // The box may be gone by the time that its text has arrived.
  const sending = useAction(async (sent: string) => {
    await send(sent);
    setText((typed) => (typed === sent ? "" : typed));
  });
  const submit = () => {
    if (!text.trim() || sending.isPending) return;
    sending.mutate(text);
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
