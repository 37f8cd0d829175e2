import { useMutation } from "@tanstack/react-query";
import { Check, Copy } from "lucide-react";
import { Button } from "./Button";
import { ErrorNote } from "./States";

/** A command, and a button that copies it. */
export function CopyLine({ text }: { text: string }) {
  const copy = useMutation({ mutationFn: () => navigator.clipboard.writeText(text) });
  return (
    <>
      <div className="flex items-start gap-2">
        <code className="min-w-0 flex-1 rounded-lg border bg-well px-3 py-1.75 text-xs text-ink wrap-anywhere select-all">{text}</code>
        <Button icon={copy.isSuccess ? Check : Copy} onClick={() => copy.mutate()}>
          {copy.isSuccess ? "Copied" : "Copy"}
        </Button>
      </div>
      <ErrorNote error={copy.error} />
    </>
  );
}
