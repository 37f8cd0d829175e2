import { ChevronRight, CornerDownRight } from "lucide-react";
import { Link } from "wouter";
import type { Run } from "../api/types";
import { HostTag } from "../host/HostTag";
import { cx } from "../lib/cx";
import { cost, tokens } from "../lib/figures";
import { useNow } from "../lib/hooks";
import { actorName, hasEnded, runName, runPath, shortId, statusDetail, workName } from "../lib/runs";
import { ago, dateTime } from "../lib/time";
import { Cost, Elapsed, StatusChip, StatusDetail, Tokens } from "../ui";
import { WorkBadge } from "../work/Outcome";
import { AlertBadge } from "./Alert";
import { ContextFill } from "./ContextFill";
import { LifetimeMark, OtherChildren } from "./FilterNotes";
import { Pace } from "./Pace";
import { Place } from "./Place";
import { StatusAge } from "./StatusAge";
import { UnreadMark } from "./UnreadMark";

const columns =
  "grid grid-cols-[minmax(0,1fr)_3.5rem_3rem_4rem] items-center gap-x-3 px-4 @2xl:grid-cols-[minmax(0,1fr)_6rem_4rem_5rem_6rem] @4xl:grid-cols-[minmax(0,1fr)_6rem_8rem_5rem_4rem_4.5rem_5.5rem]";

export function RunColumns() {
  return (
    <div aria-hidden className="@container">
      <div className={cx(columns, "h-8 border-b text-xs text-muted @max-2xl:hidden")}>
        <span className="pl-6">Run</span>
        <span>Status</span>
        <span className="@max-4xl:hidden">Project</span>
        <span className="text-right @max-4xl:hidden">Context</span>
        <span className="text-right">Duration</span>
        <span className="text-right">Tokens</span>
        <span className="text-right">Cost</span>
      </div>
    </div>
  );
}

interface Props {
  run: Run;
  /** The short name of its project. */
  project: string;
  href?: string;
  depth?: number;
  /** For a run whose children follow it. */
  fold?: { folded: boolean; toggle: () => void };
}

/** A run on one row. Its figures include its descendants, with its own share below them. */
export function RunRow({ run, project, href = runPath(run), depth = 0, fold }: Props) {
  const now = useNow(true, 30_000);
  const indent = { paddingLeft: Math.min(depth, 6) * 20 };
  const started = run.started_at ?? run.created_at;
  const hasOwnShare = run.usage.calls > 0 && run.usage.calls < run.tree_usage.calls;
  return (
    <div data-run={run.id} data-depth={depth} className="@container">
      <div className={cx(columns, "relative gap-y-1 py-2 transition-colors hover:bg-card", run.status === "blocked" && "bg-amber/8")}>
        <div className="flex min-w-0 items-start @max-2xl:col-span-full" style={indent}>
          <span className="-my-0.5 -ml-1 flex size-6 shrink-0 items-center justify-center text-muted">
            {fold ? (
              <button
                type="button"
                aria-label={`Sub-tasks of ${runName(run)}`}
                aria-expanded={!fold.folded}
                onClick={fold.toggle}
                className="z-10 rounded-md p-1.25 hover:bg-edge hover:text-ink"
              >
                <ChevronRight size={14} className={cx("transition-transform", !fold.folded && "rotate-90")} />
              </button>
            ) : (
              depth > 0 && <CornerDownRight size={12} className="opacity-60" />
            )}
          </span>
          <div className="ml-1 min-w-0">
            <div className="flex items-center gap-2">
              {run.unread && <UnreadMark />}
              <Link
                href={href}
                className="block truncate outline-none after:absolute after:inset-0 focus-visible:after:border-2 focus-visible:after:border-accent"
              >
                {runName(run)}
              </Link>
              {run.alert && <AlertBadge alert={run.alert} />}
              <WorkBadge run={run} />
              <HostTag of={run} />
            </div>
            <div className="flex min-w-0 items-baseline gap-2 overflow-hidden text-xs whitespace-nowrap text-muted">
              <span className="font-mono @max-2xl:hidden">{shortId(run.id)}</span>
              {actorName(run) && workName(run) === runName(run) && <span className="max-w-40 shrink-0 truncate text-soft">{actorName(run)}</span>}
              {run.harness && <span>{run.harness}</span>}
              {!hasEnded(run.status) && run.status !== "blocked" && <Pace run={run} className="@max-2xl:hidden" />}
              {statusDetail(run) && <StatusDetail status={run.status} detail={statusDetail(run)} />}
            </div>
            <div className="flex min-w-0 flex-wrap items-center gap-x-2 text-xs @4xl:hidden">
              {depth === 0 && <Place run={run} name={project} />}
              {!hasEnded(run.status) && <ContextFill run={run} isLabelled />}
            </div>
            <OtherChildren runId={run.id} />
          </div>
        </div>
        <span className="flex flex-wrap items-center gap-x-1.5 @max-2xl:pl-6 @2xl:flex-col @2xl:items-start @2xl:*:[time]:pl-5">
          <StatusChip status={run.status} host={run.host} />
          <StatusAge run={run} />
        </span>
        <span className="text-xs @max-4xl:hidden">
          <Place run={run} name={project} />
        </span>
        <span className="flex flex-col items-end @max-4xl:hidden">
          <ContextFill run={run} />
        </span>
        <span className="figure text-right text-soft">
          <Elapsed run={run} />
          <time dateTime={started} title={`Started ${dateTime(started)}`} className="block font-sans text-muted @max-2xl:hidden">
            {ago(now - Date.parse(started))}
          </time>
        </span>
        <span className="figure text-right text-soft">
          <Tokens usage={run.tree_usage} />
          <span className="sr-only"> tokens</span>
          {hasOwnShare && <span className="block text-muted @max-2xl:hidden">{tokens(run.usage)} own</span>}
        </span>
        <span className="figure text-right">
          <Cost usage={run.tree_usage} />
          {hasOwnShare && <span className="block text-muted @max-2xl:hidden">{cost(run.usage)} own</span>}
          <LifetimeMark runId={run.id} />
        </span>
      </div>
    </div>
  );
}
