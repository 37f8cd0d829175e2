import { usePace } from "../api/queries";
import type { Run } from "../api/types";
import { cx } from "../lib/cx";
import { pace } from "../lib/figures";

/** The tokens a minute and the live subagents of a run or, without one, of all that is live. */
export function Pace({ run, className }: { run?: Run; className?: string }) {
  const report = usePace().data;
  const text = pace(run ? report?.runs[run.id] : report?.total);
  return text ? <span className={cx("figure text-soft", className)}>{text}</span> : null;
}
