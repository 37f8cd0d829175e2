import { useReducer } from "react";
import { useProjectNames } from "../../api/projects";
import { useTree } from "../../api/queries";
import type { RunDetail } from "../../api/types";
import { Asks } from "../../ask/Asks";
import { HostTag } from "../../host/HostTag";
import { StaleNote } from "../../host/StaleNote";
import { isGroup, runName, runPath, shortId, statusDetail, takesMessages } from "../../lib/runs";
import { AlertNote } from "../../run/Alert";
import { ContextFill } from "../../run/ContextFill";
import { runCrumbs } from "../../run/crumbs";
import { FollowUp } from "../../run/FollowUp";
import { LimitNote } from "../../run/LimitNote";
import { LoadedRun } from "../../run/LoadedRun";
import { Pace } from "../../run/Pace";
import { Place } from "../../run/Place";
import { Queued } from "../../run/Queued";
import { RunActions } from "../../run/RunActions";
import { StatusAge } from "../../run/StatusAge";
import { SubTasks } from "../../run/SubTasks";
import { Timeline } from "../../run/Timeline";
import { UsageTable } from "../../run/UsageTable";
import { TeamSection } from "../../team/TeamView";
import { ProseCard } from "../../text/Prose";
import { Trace } from "../../trace/Trace";
import { Card, Loaded, PageHeader, Section, StatusChip, UsageFigures } from "../../ui";
import { CheckDetail } from "../../work/Check";
import { WorkBadge } from "../../work/Outcome";
import { BestOf } from "./BestOf";
import { Context } from "./Context";
import { DearestTurns } from "./DearestTurns";
import { Facts } from "./Facts";
import { Limits } from "./Limits";
import { RunGuard } from "./RunGuard";
import { Worktrees } from "./Worktrees";

const allRuns = { label: "Runs", href: "/observability/runs" };

export function RunPage({ params }: { params: { id: string } }) {
  return (
    <LoadedRun id={params.id} header={<PageHeader title="Run" crumbs={[allRuns, { label: shortId(params.id) }]} />}>
      {(run) => <RunBody key={run.id} run={run} />}
    </LoadedRun>
  );
}

function RunBody({ run }: { run: RunDetail }) {
  const tree = useTree(run.id);
  const subtree = tree.data ?? [run];
  const nameOf = useProjectNames([run.project]);
  // A trace opens at the step in the URL, so a link to one of its own steps starts it afresh.
  const [traceKey, reopenTrace] = useReducer((n: number) => n + 1, 0);
  const isBestOf = Boolean(run.best_of);
  const hasChildren = run.children.length > 0;
  // A batch of one has cost what its worker has.
  const spender = run.role === "batch" && run.children.length === 1 ? run.children[0] : run;
  const hasSplitUsage = hasChildren && !isGroup(run);
  return (
    <>
      <PageHeader title={runName(run)} crumbs={[allRuns, ...runCrumbs(run, runPath)]} actions={<RunActions run={run} />}>
        <StatusChip status={run.status} detail={statusDetail(run)} host={run.host} />
        <StatusAge run={run} />
        <HostTag of={run} />
        <WorkBadge run={run} />
        <span className="flex min-w-0 items-center gap-2 text-xs">
          <Place run={run} name={nameOf(run.project)} />
        </span>
        <UsageFigures usage={run.tree_usage} />
        <Pace run={run} />
        <span className="flex gap-2 empty:hidden xl:hidden">
          <ContextFill run={run} isLabelled />
        </span>
      </PageHeader>
      <div className="grid gap-7 xl:grid-cols-[minmax(0,1fr)_19rem]">
        {isBestOf && (
          <div className="col-span-full min-w-0 space-y-7">
            <Asks among={subtree} />
            <BestOf id={run.id} candidates={subtree.filter(({ parent_id }) => parent_id === run.id)} />
          </div>
        )}
        <div className="min-w-0 space-y-7">
          <StaleNote host={run.host} />
          {!isBestOf && <Asks among={subtree} />}
          <AlertNote run={run} />
          <LimitNote run={run} />
          {run.result && (
            <Section title="Result">
              <ProseCard label="Last reply" text={run.result} />
            </Section>
          )}
          {run.check && (
            <Section title="Check">
              <Card className="p-4">
                <CheckDetail check={run.check} />
              </Card>
            </Section>
          )}
          {!isBestOf && <Worktrees run={run} subtree={subtree} />}
          <TeamSection run={run} />
          {run.role !== "batch" && <Trace key={traceKey} run={run} hrefOf={runPath} />}
          {hasChildren && <SubTasks id={run.id} hrefOf={runPath} />}
          <Section title="Timeline">
            <Card>
              <Loaded query={tree}>{(runs) => <Timeline runs={runs} />}</Loaded>
            </Card>
          </Section>
          <Queued run={run} />
          {takesMessages(run) && (
            <Card className="p-4" data-command="Follow up">
              <FollowUp run={run} />
            </Card>
          )}
        </div>
        <div className="min-w-0 space-y-7">
          <Context run={run} />
          <Limits run={run} />
          <RunGuard run={run} />
          <Section title="Usage">
            <Card className="p-4">
              <UsageTable columns={hasSplitUsage ? { Own: run.usage, "With sub-tasks": run.tree_usage } : { Total: run.tree_usage }} />
            </Card>
          </Section>
          {spender && !isGroup(spender) && <DearestTurns run={spender} onOpen={reopenTrace} />}
          <Facts run={run} />
        </div>
      </div>
    </>
  );
}
