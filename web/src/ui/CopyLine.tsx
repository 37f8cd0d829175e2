import { CopyButton } from "./CopyButton";

/** A command, and a button that copies it. */
export function CopyLine({ text }: { text: string }) {
  return (
    <div className="flex items-start gap-2">
      <code className="min-w-0 flex-1 rounded-lg border bg-well px-3 py-1.75 text-xs text-ink wrap-anywhere select-all">{text}</code>
      <CopyButton text={text} />
    </div>
  );
}
