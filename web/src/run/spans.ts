import type { Run } from "../api/types";

interface Period {
  start: number;
  end: number;
}

interface Span extends Period {
  id: string;
  run: Run;
  /** When the run joined the queue. */
  queued: number;
  /** The period that holds every span of the run's tree. */
  tree: Period;
}

/** Places runs in time. Each must follow its parent. */
export function layOutSpans(runs: readonly Run[], now: number): Span[] {
  const trees = new Map<string, Period>();
  return runs.map((run) => {
    const last = run.ended_at ? Date.parse(run.ended_at) : now;
    const start = run.started_at ? Date.parse(run.started_at) : last;
    const end = Math.max(start, last);
    const queued = Math.min(Date.parse(run.created_at), start);
    const tree = trees.get(run.parent_id) ?? { start: queued, end };
    tree.start = Math.min(tree.start, queued);
    tree.end = Math.max(tree.end, end);
    trees.set(run.id, tree);
    return { id: run.id, run, queued, start, end, tree };
  });
}
