import { useRun, useSteps, useTree } from "../../api/queries";
import type { RunDetail } from "../../api/types";
import { Asks } from "../../ask/Asks";
import { doing, isWorker, runCrumbs, runName, runPath } from "../../lib/runs";
import { SubTasks } from "../../run/SubTasks";
import { Timeline } from "../../run/Timeline";
import { UsageTable } from "../../run/UsageTable";
import { TeamView } from "../../team/TeamView";
import { Prose } from "../../text/Prose";
import { Trace } from "../../trace/Trace";
import { Card, Loaded, PageHeader, Section, StatusChip, UsageFigures } from "../../ui";
import { CancelButton } from "./CancelButton";
import { Facts } from "./Facts";
import { FollowUp } from "./FollowUp";
import { Limits } from "./Limits";
import { Worktrees } from "./Worktrees";

export function RunPage({ params }: { params: { id: string } }) {
  const query = useRun(params.id);
  useSteps(params.id); // a long trace loads alongside its run, not after it
  return (
    <>
      {query.error && !query.data && <PageHeader title="Run" />}
      <Loaded query={query}>{(run) => <RunBody key={run.id} run={run} />}</Loaded>
    </>
  );
}

function RunBody({ run }: { run: RunDetail }) {
  const tree = useTree(run.id);
  const family = tree.data ?? [run];
  const isBatch = run.role === "batch";
  const hasChildren = run.children.length > 0;
  const hasSplitUsage = hasChildren && !isBatch;
  return (
    <>
      <PageHeader
        title={runName(run)}
        crumbs={[{ label: "Runs", href: "/observability/runs" }, ...runCrumbs(run, runPath)]}
        actions={<CancelButton run={run} />}
      >
        <StatusChip status={run.status} detail={doing(run)} />
        <UsageFigures usage={run.tree_usage} />
      </PageHeader>
      <div className="grid gap-7 xl:grid-cols-[minmax(0,1fr)_19rem]">
        <div className="min-w-0 space-y-7">
          <Asks among={family} />
          {run.result && (
            <Section title="Result">
              <Card role="group" aria-label="Last reply" tabIndex={0} className="max-h-80 overflow-y-auto p-4">
                <Prose label="Result" text={run.result} />
              </Card>
            </Section>
          )}
          <Worktrees run={run} family={family} />
          {!isBatch && <Trace run={run} hrefOf={runPath} />}
          {hasChildren && <SubTasks id={run.id} hrefOf={runPath} />}
          {run.role === "team-lead" && (
            <Section title="Team">
              <Card>
                <TeamView id={run.id} />
              </Card>
            </Section>
          )}
          <Section title="Timeline">
            <Card>
              <Loaded query={tree}>{(runs) => <Timeline runs={runs} />}</Loaded>
            </Card>
          </Section>
          {isWorker(run) && <FollowUp run={run} />}
        </div>
        <div className="min-w-0 space-y-7">
          <Limits run={run} />
          <Section title="Usage">
            <Card className="p-4">
              <UsageTable columns={hasSplitUsage ? { Own: run.usage, "With sub-tasks": run.tree_usage } : { Total: run.tree_usage }} />
            </Card>
          </Section>
          <Facts run={run} />
        </div>
      </div>
    </>
  );
}
