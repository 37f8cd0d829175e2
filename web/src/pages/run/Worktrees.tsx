import { useState } from "react";
import type { Run, Worktree } from "../../api/types";
import { runName } from "../../lib/runs";
import { Accordion, Card, Section } from "../../ui";
import { CheckDetail } from "../../work/Check";
import { Diff, useDiff } from "../../work/Diff";
import { Land } from "../../work/Land";
import { Outcome, WorkBadge } from "../../work/Outcome";
import { RemoveWorktree } from "../../work/RemoveWorktree";
import { canLand, hasLanded, isRefused, landedTogether, landingProgress, owners } from "../../work/state";
import { Summary } from "../../work/Summary";

// A box whose parts may all be absent.
const optionalBox = "space-y-3 p-4 not-has-[>:not(:empty)]:hidden";

/** The work in a run's worktree, and in those of its descendants. */
export function Worktrees({ run, subtree }: { run: Run; subtree: readonly Run[] }) {
  const others = subtree.filter((other) => other.worktree && other.id !== run.id && !leftNoBranch(other));
  return (
    <>
      {run.worktree && <OwnChanges run={run} stored={run.worktree} />}
      {others.length > 0 && <Branches id={run.id} runs={others} subtree={subtree} />}
    </>
  );
}

/** Whether a run is a team's member that has ended with no work beyond the team's result. */
function leftNoBranch({ role, worktree }: Run): boolean {
  return role === "team-worker" && worktree?.removed === true && worktree.files === 0 && worktree.commits === 0;
}

function OwnChanges({ run, stored }: { run: Run; stored: Worktree }) {
  const present = useDiff(run).data?.[0];
  const shown = hasLanded(run) ? stored : (present ?? stored); // a landed worktree differs in nothing from its target
  return (
    <Section title="Changes" aside={<Summary worktree={shown} isMeasured={present !== undefined} />}>
      <Card className="divide-y">
        <Work run={run} offersLanding />
      </Card>
    </Section>
  );
}

function Branches({ id, runs, subtree }: { id: string; runs: readonly Run[]; subtree: readonly Run[] }) {
  const highest = new Set(owners(subtree));
  const ready = landedTogether(subtree);
  return (
    <Section title="Branches">
      <Card className="divide-y">
        {!subtree[0]?.worktree && (
          <div className={optionalBox}>
            {/* A single one has its own form, below. */}
            <Land id={id} owners={ready.length > 1 ? ready : []} />
          </div>
        )}
        {runs.map((run) => (
          <Branch key={run.id} run={run} isAlone={runs.length === 1 || (ready.length === 1 && ready[0] === run)} offersLanding={highest.has(run)} />
        ))}
      </Card>
    </Section>
  );
}

/** It opens for a refusal, or as the only one to act on, unless the user has closed it. */
function Branch({ run, isAlone, offersLanding }: { run: Run; isAlone: boolean; offersLanding: boolean }) {
  const [needsLook, setNeedsLook] = useState(false);
  const landing = run.worktree?.landing;
  if (!needsLook && (isAlone || (landing && isRefused(landing)))) setNeedsLook(true);
  return (
    <Accordion
      id={`branch-${run.id}`}
      defaultOpen={needsLook}
      summary={
        <>
          <span className="flex w-full items-center gap-2">
            <span className="truncate">{run.name ?? runName(run)}</span>
            <WorkBadge run={run} />
            <span className="min-w-0 flex-1 truncate text-xs text-soft">{landingProgress(run)}</span>
          </span>
          {run.worktree && <Summary worktree={run.worktree} isMeasured={run.ended_at !== null} />}
        </>
      }
    >
      <div className="divide-y">
        {run.check && (
          <div className="p-4">
            <CheckDetail check={run.check} isBrief />
          </div>
        )}
        <Work run={run} offersLanding={offersLanding} />
      </div>
    </Accordion>
  );
}

function Work({ run, offersLanding }: { run: Run; offersLanding: boolean }) {
  return (
    <>
      <div className={optionalBox}>
        <Outcome run={run} />
        {offersLanding && <Land id={run.id} owners={canLand(run) ? [run] : []} />}
      </div>
      {!hasLanded(run) && <Diff run={run} />}
      <div className="flex flex-wrap items-center justify-end gap-2 px-2 py-1.5 empty:hidden">
        <RemoveWorktree run={run} />
      </div>
    </>
  );
}
