import { Link } from "wouter";
import type { Run } from "../api/types";
import { Asks } from "../ask/Asks";
import { HostTag } from "../host/HostTag";
import { isGroup, runName, runPath, statusDetail } from "../lib/runs";
import { TeamSection } from "../team/TeamView";
import { Trace } from "../trace/Trace";
import { Breadcrumb, type Crumb, Elapsed, StatusChip, UsageFigures } from "../ui";
import { WorkBadge } from "../work/Outcome";
import { ContextFill } from "./ContextFill";
import { crumbsBelowBatch } from "./crumbs";
import { LimitNote } from "./LimitNote";
import { LoadedRun } from "./LoadedRun";
import { Queued } from "./Queued";
import { RunActions } from "./RunActions";
import { StatusAge } from "./StatusAge";
import { SubTasks } from "./SubTasks";

interface Props {
  id: string;
  /** Where the breadcrumb and the sub-tasks lead. By default, to the Run page. */
  hrefOf?: (run: Run) => string;
  /** What the breadcrumb shows before the run's ancestors. */
  crumbs?: readonly Crumb[];
}

/** A run within another page: its breadcrumb, its trace and its sub-tasks. */
export function RunView({ id, hrefOf = runPath, crumbs = [] }: Props) {
  return (
    <LoadedRun id={id}>
      {(run) => (
        <div className="space-y-5">
          <div className="space-y-2">
            <Breadcrumb crumbs={[...crumbs, ...crumbsBelowBatch(run, hrefOf)]} />
            <div className="flex min-h-8 flex-wrap items-center gap-2">
              <h2 className="mr-auto line-clamp-2 text-base font-medium wrap-anywhere">{runName(run)}</h2>
              <RunActions run={run} />
            </div>
            <div className="flex flex-wrap items-center gap-x-4 gap-y-1.5">
              <StatusChip status={run.status} detail={statusDetail(run)} host={run.host} />
              <HostTag of={run} />
              <StatusAge run={run} />
              <WorkBadge run={run} />
              <span className="figure text-soft">
                <Elapsed run={run} />
              </span>
              <UsageFigures usage={run.tree_usage} />
              <ContextFill run={run} isLabelled />
              {run.children.length > 0 && !isGroup(run) && (
                <span className="text-xs text-muted">
                  own: <UsageFigures usage={run.usage} />
                </span>
              )}
              <Link href={runPath(run)} data-command="Follow up or land, on the page of this run" className="text-xs text-soft underline underline-offset-2 hover:text-ink sm:ml-auto">
                {[run, ...run.children].some(({ worktree }) => worktree) ? "Result, changes and landing" : "Result, limits and timeline"}
              </Link>
            </div>
          </div>
          <Asks among={[run, ...run.children]} />
          <LimitNote run={run} />
          <TeamSection run={run} />
          {run.role !== "batch" && <Trace run={run} hrefOf={hrefOf} />}
          <Queued run={run} />
          {run.children.length > 0 && <SubTasks id={run.id} hrefOf={hrefOf} />}
        </div>
      )}
    </LoadedRun>
  );
}
