import { Info } from "lucide-react";

/** Says how an agent of the kind subagent runs when it is started from the page. */
export function SubagentNote() {
  return (
    <p role="note" className="flex gap-2 px-1 text-xs text-muted">
      <Info size={14} className="mt-px shrink-0" />A subagent is a session’s child. Choose its parent session under Options, or else it runs on its own.
    </p>
  );
}
