import { usePace } from "../api/queries";
import { pace } from "../lib/figures";

/** The tokens a minute and the live subagents of a run or, without one, of all that is live. */
export function Pace({ runId }: { runId?: string }) {
  const report = usePace().data;
  const text = pace(runId ? report?.runs[runId] : report?.total);
  return text ? <span className="figure text-soft">{text}</span> : null;
}
