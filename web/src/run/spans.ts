import type { Host, Run } from "../api/types";
import { asOf } from "../host/stale";
import { spent } from "../lib/figures";
import { elapsed } from "../lib/runs";

export interface Interval {
  start: number;
  end: number;
}

interface Span extends Interval {
  state: "work" | "waiting" | "rest";
}

/** A run's life, from when it joined the queue. */
export interface Lifeline extends Interval {
  id: string;
  run: Run;
  spans: Span[];
  /** The interval that holds every lifeline of the run's tree. */
  tree: Interval;
}

function spansOf(run: Run, end: number, now: number): Span[] {
  const started = run.started_at ? Date.parse(run.started_at) : end;
  const spans: Span[] = run.clock?.spans?.map(({ state, from, to }) => ({ state, start: Date.parse(from), end: to ? Date.parse(to) : end })) ?? [];
  if (spans.length === 0) {
    // Of such a run covey knows only how long it worked.
    const worked = elapsed(run, now);
    if (worked) spans.push({ state: "work", start: started, end: Math.min(started + worked, end) });
  } else if (run.clock?.since && run.clock.spans?.at(-1)?.to) {
    spans.push({ state: "work", start: Date.parse(run.clock.since), end }); // since a watched run's last step
  }
  const queue: Span = { state: "waiting", start: Date.parse(run.created_at), end: Math.min(started, spans[0]?.start ?? end) };
  return queue.end > queue.start ? [queue, ...spans] : spans;
}

/** Fills what spans leave of an interval. */
function withRest(spans: readonly Span[], life: Interval): Span[] {
  const restBetween = (start: number, end: number): Span[] => (end > start ? [{ state: "rest", start, end }] : []);
  const filled = spans.flatMap((span, i) => [...restBetween(spans[i - 1]?.end ?? life.start, span.start), span]);
  return [...filled, ...restBetween(spans.at(-1)?.end ?? life.start, life.end)];
}

/** Places runs in time. Each must follow its parent. */
export function layOut(runs: readonly Run[], now: number, hosts: readonly Host[] = []): Lifeline[] {
  const trees = new Map<string, Interval>();
  return runs.map((run) => {
    const known = asOf(hosts, run, now);
    const last = run.ended_at ? Date.parse(run.ended_at) : known;
    const spans = spansOf(run, last, known);
    const start = Math.min(Date.parse(run.created_at), last);
    const end = Math.max(last, spans.at(-1)?.end ?? last);
    const tree = trees.get(run.parent_id) ?? { start, end };
    tree.start = Math.min(tree.start, start);
    tree.end = Math.max(tree.end, end);
    trees.set(run.id, tree);
    return { id: run.id, run, start, end, spans: withRest(spans, { start, end }), tree };
  });
}

export const orders = ["start", "duration", "cost"] as const;

export type Order = (typeof orders)[number];

/** Sorts trees, and the children of each run: the longest or the dearest first. By start, the latest tree is first, and the earliest child. */
export function sortTrees(runs: readonly Run[], order: Order, now: number): Run[] {
  const size = {
    start: (run: Run) => Date.parse(run.started_at ?? run.created_at),
    duration: (run: Run) => elapsed(run, now) ?? 0,
    cost: (run: Run) => spent(run.tree_usage),
  }[order];
  const children = new Map(runs.map((run): [string, Run[]] => [run.id, []]));
  const roots: Run[] = [];
  for (const run of runs) (children.get(run.parent_id) ?? roots).push(run);
  const sorted = (siblings: Run[], direction: number): Run[] =>
    siblings.sort((a, b) => direction * (size(a) - size(b))).flatMap((run) => [run, ...sorted(children.get(run.id) ?? [], order === "start" ? 1 : -1)]);
  return sorted(roots, -1);
}
