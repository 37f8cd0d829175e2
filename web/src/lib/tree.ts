interface Node {
  id: string;
  parent_id: string;
}

/** Gives each run's depth, in a list where runs follow their parents. One whose parent is absent is a root. */
export function depths(runs: readonly Node[]): Map<string, number> {
  const depth = new Map<string, number>();
  for (const run of runs) depth.set(run.id, (depth.get(run.parent_id) ?? -1) + 1);
  return depth;
}

/** Leaves out the descendants of the folded runs. */
export function unfolded<T extends Node>(runs: readonly T[], folded: ReadonlySet<string>): T[] {
  const closed = new Set<string>();
  for (const run of runs) {
    if (folded.has(run.id) || closed.has(run.parent_id)) closed.add(run.id);
  }
  return runs.filter((run) => !closed.has(run.parent_id));
}
