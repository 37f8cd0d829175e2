import { type ReactNode, useEffect, useState } from "react";
import type { Step } from "../api/types";
import { type Selection, useStep } from "./queries";

/** How long a row is in view before it asks for its page. Scrolling past loads nothing. */
const settleMs = 50;

interface Props {
  selection: Selection;
  position: number;
  children: (step: Step) => ReactNode;
}

/** Shows the step at a position, and holds its place until it has loaded. */
export function PagedStep({ selection, position, children }: Props) {
  const [hasSettled, setHasSettled] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setHasSettled(true), settleMs);
    return () => clearTimeout(timer);
  }, []);

  const { step, error, refetch } = useStep(selection, position, hasSettled);
  if (step) return children(step);
  if (error) {
    return (
      <button type="button" title={error.message} onClick={() => void refetch()} className="h-8.5 w-full px-3 text-left text-xs text-bad hover:bg-card">
        This step did not load. Try again
      </button>
    );
  }
  return (
    <div role="img" aria-label="Loading" className="flex h-8.5 items-center px-3">
      <div className="h-3.5 w-1/2 rounded bg-tint/6" />
    </div>
  );
}
