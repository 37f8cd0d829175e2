import { useQuery } from "@tanstack/react-query";
import { GitBranch } from "lucide-react";
import { Link } from "wouter";
import { api, unwrap } from "../../api/client";
import { useProjectNames } from "../../api/projects";
import type { Run } from "../../api/types";
import { HostTag } from "../../host/HostTag";
import { hasEnded, runPath, workName } from "../../lib/runs";
import { Card, Empty, Loaded, PageHeader, Section, StatusChip } from "../../ui";
import { WorkBadge } from "../../work/Outcome";
import { RemoveLanded } from "../../work/RemoveLanded";
import { RemoveWorktree } from "../../work/RemoveWorktree";
import { groupWorktrees } from "../../work/state";
import { Summary } from "../../work/Summary";

const query = { all: true, brief: true, worktrees: true, descendants: true };

export default function WorktreesPage() {
  const trees = useQuery({ queryKey: ["worktrees"], queryFn: () => unwrap(api.GET("/api/v1/runs", { params: { query } })) });
  return (
    <>
      <PageHeader title="Worktrees" actions={<RemoveLanded />}>
        Open a run to read its diff, and to land it.
      </PageHeader>
      <Loaded query={trees}>{(runs) => <Groups runs={runs} />}</Loaded>
    </>
  );
}

function Groups({ runs }: { runs: readonly Run[] }) {
  const nameOf = useProjectNames(runs.map((run) => run.project));
  if (runs.length === 0) {
    return (
      <Card>
        <Empty icon={GitBranch} title="There is no worktree" command={'covey run --worktree --check "make test" "fix the login bug"'}>
          A worker&apos;s worktree is listed here until its work has landed.
        </Empty>
      </Card>
    );
  }
  const { toLand, atWork, leftOver } = groupWorktrees(runs);
  const bestOfs = new Map(runs.filter((run) => run.best_of).map((run) => [run.id, run]));
  return (
    <div className="space-y-7">
      {Object.entries({ "To land": toLand, "At work": atWork, "Left over": leftOver }).map(
        ([title, group]) =>
          group.length > 0 && (
            <Section key={title} title={title}>
              <Card>
                <ul className="divide-y">
                  {group.map((run) => (
                    <Row key={run.id} run={run} project={nameOf(run.project)} bestOf={bestOfs.get(run.parent_id)} />
                  ))}
                </ul>
              </Card>
            </Section>
          ),
      )}
    </div>
  );
}

/** A candidate leads to its batch, where it stands beside the others. */
function Row({ run, project, bestOf }: { run: Run; project: string; bestOf: Run | undefined }) {
  return (
    <li className="flex flex-wrap items-center gap-x-4 gap-y-1 py-2.5 pr-2 pl-4">
      <div className="min-w-0 flex-1 basis-72 space-y-1">
        <div className="flex items-center gap-2">
          <Link href={runPath(bestOf ?? run)} className="truncate link">
            {bestOf && `#${run.position} `}
            {run.name && `${run.name}: `}
            {workName(run)}
          </Link>
          <WorkBadge run={run} />
          <HostTag of={run} />
        </div>
        <div className="flex flex-wrap items-center gap-x-3 gap-y-1 text-xs text-soft">
          <StatusChip status={run.status} />
          <span className="wrap-anywhere">{project}</span>
          {run.worktree && <Summary worktree={run.worktree} isMeasured={hasEnded(run.status)} />}
        </div>
      </div>
      <RemoveWorktree run={run} />
    </li>
  );
}
