import { type KeyboardEvent, useMemo, useState } from "react";
import { Link } from "wouter";
import type { Run } from "../api/types";
import { HostTag } from "../host/HostTag";
import { useHosts } from "../host/queries";
import { cx } from "../lib/cx";
import { useNow } from "../lib/hooks";
import { idOf, runPath, withoutLoneBatches, workName } from "../lib/runs";
import { dayKey, formatDuration, timeOfDay } from "../lib/time";
import { depths } from "../lib/tree";
import { useChoice } from "../lib/url";
import { Elapsed, StatusIcon, UsageFigures, VirtualList } from "../ui";
import { LifetimeMark, OtherChildren } from "./FilterNotes";
import { type Interval, layOut, type Lifeline, orders, sortTrees } from "./spans";
import { looks, TimelineControls, viewActions } from "./TimelineControls";
import { type View, whole } from "./zoom";

const workColors: Partial<Record<string, string>> = { running: "bg-accent", blocked: "bg-accent", completed: "bg-good/70", failed: "bg-bad/80" };

// Where it is narrow, a run's name, its bar and its figures each have a line.
const columns = "grid grid-cols-[auto_minmax(0,1fr)] items-center gap-x-3 px-4 @3xl:grid-cols-[minmax(0,2fr)_minmax(0,3fr)_3.5rem_11rem]";

/** Runs as bars under their parents. Each tree has a time scale of its own. */
export function Timeline({ runs: all, onEnd }: { runs: readonly Run[]; onEnd?: () => void }) {
  const now = useNow(all.some((run) => !run.ended_at));
  const [order, setOrder] = useChoice("sort", orders);
  const [view, setView] = useState(whole);
  const runs = useMemo(() => sortTrees(withoutLoneBatches(all), order, now), [all, order, now]);
  const depth = useMemo(() => depths(runs), [runs]);
  const hosts = useHosts();
  const lifelines = useMemo(() => layOut(runs, now, hosts), [runs, now, hosts]);

  const onKeyDown = (event: KeyboardEvent) => {
    const action = viewActions.find(({ keys }) => keys.some((key) => key === event.key));
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    setView(action.apply);
  };

  return (
    <div className="@container" onKeyDown={onKeyDown}>
      <TimelineControls order={order} onOrder={setOrder} view={view} onView={setView} />
      <VirtualList key={order} label="Timeline" items={lifelines} keyOf={idOf} rowHeight={32} onEnd={onEnd}>
        {(lifeline) => <Row lifeline={lifeline} level={depth.get(lifeline.id) ?? 0} view={view} />}
      </VirtualList>
    </div>
  );
}

function Row({ lifeline, level, view }: { lifeline: Lifeline; level: number; view: View }) {
  const { run, tree } = lifeline;
  const length = Math.max(tree.end - tree.start, 1);
  const scale = { start: tree.start + view.from * length, end: tree.start + (view.from + view.width) * length };
  const [firstDay, lastDay] = [dayKey(new Date(scale.start)), dayKey(new Date(scale.end))];
  return (
    <div data-run={run.id} data-depth={level}>
      {level === 0 && (
        <div aria-hidden className={cx(columns, "figure bg-tint/3 py-1.5 text-muted")}>
          <span className="@max-3xl:hidden">{firstDay}</span>
          <span className="flex justify-between gap-2 @max-3xl:col-span-full">
            <span>
              <span className="@3xl:hidden">{firstDay} </span>
              {timeOfDay(scale.start)}
            </span>
            <span>← {formatDuration(scale.end - scale.start)} →</span>
            <span>{lastDay === firstDay ? timeOfDay(scale.end) : lastDay}</span>
          </span>
        </div>
      )}
      <div className={cx(columns, "relative min-h-8 py-1 hover:bg-card")}>
        <div className="@max-3xl:col-span-full" style={{ paddingLeft: Math.min(level, 6) * 14 }}>
          <Link
            href={runPath(run)}
            className="flex items-start gap-2 outline-none *:first:mt-0.75 after:absolute after:inset-0 focus-visible:after:border-2 focus-visible:after:border-accent"
          >
            <StatusIcon status={run.status} />
            <span className={cx("min-w-0 wrap-anywhere", level > 0 && "text-soft")}>
              {run.name && <span className="text-muted">{run.name} </span>}
              {workName(run)} {(level === 0 || run.machine) && <HostTag of={run} />}
            </span>
            <span className="sr-only">{run.status}</span>
          </Link>
          <div className="pl-5.5">
            <OtherChildren runId={run.id} />
          </div>
        </div>
        <Bar lifeline={lifeline} scale={scale} />
        <span className="figure text-right text-soft">
          <Elapsed run={run} />
          <span className="sr-only"> of work</span>
        </span>
        <span className="flex flex-wrap items-baseline justify-end gap-x-2">
          <UsageFigures usage={run.tree_usage} />
          <LifetimeMark runId={run.id} />
        </span>
      </div>
    </div>
  );
}

function Bar({ lifeline, scale }: { lifeline: Lifeline; scale: Interval }) {
  const share = (time: number) => Math.min(Math.max((time - scale.start) / (scale.end - scale.start), 0), 1);
  return (
    <span aria-hidden className="pointer-events-none relative h-5 border-x @max-3xl:col-span-full">
      {lifeline.spans
        .filter(({ start, end }) => end >= scale.start && start <= scale.end)
        .map(({ state, start, end }, i) => (
          <span
            key={i}
            data-span={state}
            className={cx("absolute top-1/2 -translate-y-1/2", looks[state], state === "work" && `min-w-0.5 ${workColors[lifeline.run.status] ?? "bg-tint/50"}`)}
            style={{ left: `${100 * share(start)}%`, width: `${100 * (share(end) - share(start))}%` }}
          />
        ))}
    </span>
  );
}
