import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { cx } from "../lib/cx";
import { useFold } from "../lib/folds";

interface Props {
  /** Names it in the URL, and is unique on the page. */
  id: string;
  summary: ReactNode;
  /** Rendered only while open. */
  children: ReactNode;
  defaultOpen?: boolean;
}

export function Accordion({ id, summary, children, defaultOpen }: Props) {
  const [isOpen, toggle] = useFold(id, defaultOpen);
  return (
    <div>
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={toggle}
        className="flex min-h-11 w-full items-center gap-2 px-4 py-2 text-left transition-colors hover:bg-card"
      >
        <ChevronRight size={14} className={cx("shrink-0 text-muted transition-transform", isOpen && "rotate-90")} />
        <span className="flex min-w-0 flex-1 flex-wrap items-center gap-x-3 gap-y-1">{summary}</span>
      </button>
      {isOpen && <div className="animate-appear border-t">{children}</div>}
    </div>
  );
}
