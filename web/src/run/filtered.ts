// What a filter means for the rows of the runs that it lists.
import type { Run } from "../api/types";
import type { Bounds } from "../lib/periods";

/** The ids of the runs that pass a test, and of their ancestors. Each run must follow its parent. */
function withAncestors(runs: readonly Run[], passes: (run: Run) => boolean): Set<string> {
  const ids = new Set<string>();
  for (const run of runs.toReversed()) {
    if (ids.has(run.id) || passes(run)) ids.add(run.id).add(run.parent_id);
  }
  return ids;
}

/** The ids of the runs whose figures include time outside a period. */
export const outlasting = (runs: readonly Run[], { since, until }: Bounds, now: number) =>
  withAncestors(
    runs,
    (run) =>
      (since !== undefined && Date.parse(run.created_at) < Date.parse(since)) ||
      (until !== undefined && (run.ended_at ? Date.parse(run.ended_at) : now) >= Date.parse(until)),
  );

/** Keeps the runs that have a status or lead to one that has, and all below the `opened` ones. `others` counts each run's other children. */
export function thinned(runs: readonly Run[], status: string, opened: ReadonlySet<string>) {
  const matching = withAncestors(runs, (run) => !status || run.status === status);
  const others = new Map<string, number>();
  const revealed = new Set<string>();
  for (const { id, parent_id: parent } of runs.filter((run) => !matching.has(run.id))) {
    if (matching.has(parent)) others.set(parent, (others.get(parent) ?? 0) + 1);
    if (revealed.has(parent) || (matching.has(parent) && opened.has(parent))) revealed.add(id);
  }
  return { shown: runs.filter(({ id }) => matching.has(id) || revealed.has(id)), others };
}
