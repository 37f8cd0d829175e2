import { useMemo } from "react";
import { Link } from "wouter";
import type { Run } from "../api/types";
import { cx } from "../lib/cx";
import { useNow } from "../lib/hooks";
import { idOf, runName, runPath } from "../lib/runs";
import { dateTime, formatDuration } from "../lib/time";
import { depths } from "../lib/tree";
import { StatusIcon, UsageFigures, VirtualList } from "../ui";
import { layOutSpans } from "./spans";

const colors: Partial<Record<string, string>> = {
  running: "bg-accent",
  blocked: "bg-warn",
  completed: "bg-good/70",
  failed: "bg-bad/80",
};

const columns =
  "grid grid-cols-[minmax(0,1fr)_minmax(0,1fr)_3.5rem] items-center gap-x-3 px-4 @3xl:grid-cols-[14rem_minmax(0,1fr)_3.5rem_10rem]";

const percent = (share: number) => `${share * 100}%`;

/** Runs as spans under their parents. Each tree has a time scale of its own. */
export function Timeline({ runs, onEnd }: { runs: readonly Run[]; onEnd?: () => void }) {
  const now = useNow(runs.some((run) => !run.ended_at));
  const depth = useMemo(() => depths(runs), [runs]);
  const spans = useMemo(() => layOutSpans(runs, now), [runs, now]);
  return (
    <VirtualList label="Timeline" items={spans} keyOf={idOf} rowHeight={32} onEnd={onEnd}>
      {({ run, tree, queued, start, end }) => {
        const level = depth.get(run.id) ?? 0;
        const length = Math.max(tree.end - tree.start, 1);
        const place = (from: number, to: number) => ({ left: percent((from - tree.start) / length), width: percent((to - from) / length) });
        return (
          <div data-run={run.id} data-depth={level} className="@container">
            {level === 0 && (
              <div aria-hidden className={cx(columns, "figure h-7 bg-tint/2 text-muted", run !== runs[0] && "border-t")}>
                <span className="truncate">{dateTime(tree.start)}</span>
                <span className="flex justify-between">
                  <span>0s</span>
                  <span className="@max-xl:hidden">{formatDuration(length / 2)}</span>
                  <span>{formatDuration(length)}</span>
                </span>
              </div>
            )}
            <Link href={runPath(run)} className={cx(columns, "h-8 hover:bg-card")}>
              <span className="flex min-w-0 items-center gap-2" style={{ paddingLeft: Math.min(level, 6) * 14 }}>
                <StatusIcon status={run.status} />
                <span className={cx("truncate", level > 0 && "text-soft")}>
                  {run.name && <span className="mr-2 text-muted">{run.name}</span>}
                  {runName(run)}
                </span>
                <span className="sr-only">{run.status}</span>
              </span>
              <span className="relative h-full border-x">
                <span className="absolute inset-y-0 left-1/2 border-l" />
                {start > queued && <span title="Queued" className="absolute top-3.75 h-0.5 bg-tint/20" style={place(queued, start)} />}
                {run.started_at && (
                  <span
                    data-span
                    className={cx("absolute top-2.5 h-3 min-w-0.5 rounded-sm", colors[run.status] ?? "bg-tint/30")}
                    style={place(start, end)}
                  />
                )}
              </span>
              <span className="figure text-right text-soft">{run.started_at ? formatDuration(end - start) : "–"}</span>
              <span className="text-right @max-3xl:hidden">
                <UsageFigures usage={run.tree_usage} />
              </span>
            </Link>
          </div>
        );
      }}
    </VirtualList>
  );
}
