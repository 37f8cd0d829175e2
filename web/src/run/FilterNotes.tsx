import { createContext, use } from "react";
import { plural } from "../lib/figures";

interface Notes {
  /** The runs whose figures include time outside the period. */
  outlasting: ReadonlySet<string>;
  /** How many of a run's children the filter leaves out, unless the run is opened. */
  others: ReadonlyMap<string, number>;
  opened: ReadonlySet<string>;
  toggle: (id: string) => void;
}

/** What the rows of a filtered list have to say of the filter. */
export const FilterNotes = createContext<Notes | undefined>(undefined);

export function LifetimeMark({ runId }: { runId: string }) {
  if (!use(FilterNotes)?.outlasting.has(runId)) return null;
  return (
    <span title="The run was also live outside this period, and its figures cover all of it." className="relative block font-sans text-xs text-warn">
      lifetime
    </span>
  );
}

export function OtherChildren({ runId }: { runId: string }) {
  const notes = use(FilterNotes);
  const count = notes?.others.get(runId);
  if (!notes || !count) return null;
  const isOpen = notes.opened.has(runId);
  return (
    <button type="button" aria-expanded={isOpen} onClick={() => notes.toggle(runId)} className="link relative block py-1 text-left text-xs text-soft hover:text-ink">
      {isOpen ? "Hide" : "Show"} {plural(count, "other sub-task")}
    </button>
  );
}
