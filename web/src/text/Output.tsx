/** A command's output as it is. It opens at its end, where the verdict is. */
export function Output({ label, text }: { label: string; text: string }) {
  return (
    <div role="group" aria-label={label} tabIndex={0} className="flex max-h-64 flex-col-reverse overflow-y-auto rounded-lg border bg-well">
      <pre className="px-3 py-2.5 text-xs/5 whitespace-pre-wrap wrap-anywhere">{text}</pre>
    </div>
  );
}
