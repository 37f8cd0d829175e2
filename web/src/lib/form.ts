import { useAction } from "../api/queries";
import { useUnsent } from "./unsent";

/** What a form holds, and why its last request was refused. */
export interface Form<Values> {
  values: Values;
  set: (changes: Partial<Values>) => void;
  error: Error | null;
}

/** A form whose values are kept under a key until `send` has succeeded. */
export function useForm<Values extends object, Out>(key: string, blank: Values, send: (values: Values) => Promise<Out>, onSent?: (outcome: Out) => void) {
  const [values, setValues] = useUnsent(key, blank);
  // The form may be gone by the time that it has been sent. Its values are then forgotten, but onSent is not called.
  const sending = useAction(async (sent: Values) => {
    const outcome = await send(sent);
    setValues((typed) => (typed === sent ? blank : typed));
    return outcome;
  });
  return {
    values,
    set: (changes: Partial<Values>) => {
      setValues((typed) => {
        const next = { ...typed, ...changes };
        return JSON.stringify(next) === JSON.stringify(blank) ? blank : next;
      });
      if (sending.error) sending.reset();
    },
    error: sending.error,
    isPending: sending.isPending,
    /** It has been sent, and nothing has been typed since. */
    isSent: sending.isSuccess && values === blank,
    submit: () => {
      if (!sending.isPending) sending.mutate(values, { onSuccess: (outcome) => onSent?.(outcome) });
    },
    discard: () => setValues(blank),
  };
}
