import { usePace } from "../api/queries";
import { cx } from "../lib/cx";
import { pace } from "../lib/figures";

/** The tokens a minute and the live subagents of a run or, without one, of all that is live. */
export function Pace({ runId, className }: { runId?: string; className?: string }) {
  const report = usePace().data;
  const text = pace(runId ? report?.runs[runId] : report?.total);
  return text ? <span className={cx("figure text-soft", className)}>{text}</span> : null;
}
