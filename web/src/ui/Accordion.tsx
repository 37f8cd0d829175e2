import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { cx } from "../lib/cx";

interface Props {
  summary: ReactNode;
  /** Rendered only while open. */
  children: ReactNode;
  defaultOpen?: boolean;
  /** With onToggle, for a caller that keeps the state. */
  open?: boolean;
  onToggle?: (open: boolean) => void;
}

export function Accordion({ summary, children, defaultOpen = false, open, onToggle }: Props) {
  const [ownOpen, setOwnOpen] = useState(defaultOpen);
  const isOpen = open ?? ownOpen;
  return (
    <div>
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={() => (onToggle ?? setOwnOpen)(!isOpen)}
        className="flex min-h-11 w-full items-center gap-2 px-4 py-2 text-left transition-colors hover:bg-card"
      >
        <ChevronRight size={14} className={cx("shrink-0 text-muted transition-transform", isOpen && "rotate-90")} />
        <span className="flex min-w-0 flex-1 flex-wrap items-center gap-x-3 gap-y-1">{summary}</span>
      </button>
      {isOpen && <div className="animate-appear border-t">{children}</div>}
    </div>
  );
}
