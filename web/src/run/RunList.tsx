import { useMemo } from "react";
import { useProjectNames } from "../api/projects";
import type { Run } from "../api/types";
import { useFolds } from "../lib/folds";
import { idOf, runPath, withoutLoneBatches } from "../lib/runs";
import { depths, unfolded } from "../lib/tree";
import { VirtualList } from "../ui";
import { RunColumns, RunRow } from "./RunRow";

interface Props {
  label: string;
  /** Each before its children. */
  runs: readonly Run[];
  hrefOf?: (run: Run) => string;
  onEnd?: () => void;
}

/** A table of runs, with children as indented rows. */
export function RunList({ label, runs: all, hrefOf = runPath, onEnd }: Props) {
  const runs = useMemo(() => withoutLoneBatches(all), [all]);
  const nameOf = useProjectNames(runs.map((run) => run.project));
  const [folded, toggle] = useFolds("closed");
  const depth = useMemo(() => depths(runs), [runs]);
  const parents = useMemo(() => new Set(runs.map((run) => run.parent_id)), [runs]);
  const shown = useMemo(() => unfolded(runs, folded), [runs, folded]);
  return (
    <>
      <RunColumns />
      <VirtualList label={label} items={shown} keyOf={idOf} rowHeight={53} onEnd={onEnd}>
        {(run) => (
          <div className={run !== shown[0] && depth.get(run.id) === 0 ? "border-t" : undefined}>
            <RunRow
              run={run}
              project={nameOf(run.project)}
              href={hrefOf(run)}
              depth={depth.get(run.id)}
              fold={parents.has(run.id) ? { folded: folded.has(run.id), toggle: () => toggle(run.id) } : undefined}
            />
          </div>
        )}
      </VirtualList>
    </>
  );
}
