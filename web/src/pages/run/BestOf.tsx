import { GitMerge } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Run } from "../../api/types";
import { plural } from "../../lib/figures";
import { runPath, statusDetail } from "../../lib/runs";
import { Prose } from "../../text/Prose";
import { Card, ConfirmButton, Cost, Elapsed, Section, StatusChip } from "../../ui";
import { CheckDetail } from "../../work/Check";
import { Diff, Lines } from "../../work/Diff";
import { FixButton, LandNotes, LandOptions } from "../../work/Land";
import { Outcome } from "../../work/Outcome";
import { RemoveWorktree } from "../../work/RemoveWorktree";
import { canLand, hasLanded, landingProgress } from "../../work/state";
import { type LandingControl, useLanding } from "../../work/useLanding";

/** The candidates of a best-of batch, side by side as far as there is room, with their parts in line. */
export function BestOf({ id, candidates }: { id: string; candidates: readonly Run[] }) {
  const landing = useLanding(id, candidates);
  const isOpen = !candidates.some(hasLanded);
  const isBusy = landing.pending !== undefined || candidates.some((run) => landingProgress(run) !== undefined);
  return (
    <Section title="Candidates">
      {isOpen && candidates.some(canLand) && <LandOptions landing={landing} />}
      <LandNotes landing={landing} />
      <div className="grid grid-cols-[repeat(auto-fit,minmax(min(19rem,100%),1fr))] gap-x-3">
        {candidates.map((run) => (
          <Candidate key={run.id} run={run}>
            {isOpen && canLand(run) && <Pick run={run} landing={landing} disabled={isBusy} />}
          </Candidate>
        ))}
      </div>
    </Section>
  );
}

function Candidate({ run, children }: { run: Run; children: ReactNode }) {
  const { position, harness, model, worktree, check, result } = run;
  return (
    <Card role="article" aria-label={`Candidate ${position}`} className="row-span-5 mb-3 grid grid-cols-1 grid-rows-subgrid divide-y">
      <div className="space-y-2 p-4">
        <h3 className="font-medium wrap-anywhere">
          <Link href={runPath(run)} className="link">
            #{position} {harness}
          </Link>
          <span className="ml-2 font-mono text-xs font-normal text-soft">{model}</span>
        </h3>
        <StatusChip status={run.status} detail={statusDetail(run)} />
        <dl className="flex flex-wrap justify-between gap-x-4 gap-y-1">
          <Figure name="Change">
            {worktree?.files ? (
              <>
                {plural(worktree.files, "file")} <Lines {...worktree} />
              </>
            ) : (
              "–"
            )}
          </Figure>
          <Figure name="Cost">
            <Cost usage={run.tree_usage} />
          </Figure>
          <Figure name="Time">
            <Elapsed run={run} />
          </Figure>
        </dl>
      </div>
      <div className="p-4">{check ? <CheckDetail check={check} isBrief /> : <p className="text-muted">No check.</p>}</div>
      <div role="group" aria-label="Result" tabIndex={0} className="max-h-48 overflow-y-auto p-4">
        {result ? <Prose label="Result" text={result} /> : <p className="text-muted">No reply.</p>}
      </div>
      <div className="space-y-3 px-4 py-3">
        <Outcome run={run} />
        <div className="flex flex-wrap items-center gap-2 empty:hidden">
          {children}
          <RemoveWorktree run={run} />
        </div>
      </div>
      <div>{worktree && !hasLanded(run) && <Diff run={run} />}</div>
    </Card>
  );
}

function Figure({ name, children }: { name: string; children: ReactNode }) {
  return (
    <div>
      <dt className="text-xs text-muted">{name}</dt>
      <dd className="figure">{children}</dd>
    </div>
  );
}

function Pick({ run, landing, disabled }: { run: Run; landing: LandingControl; disabled: boolean }) {
  const { pending, pr, target } = landing;
  return (
    <>
      <ConfirmButton
        variant={run.status === "completed" ? "primary" : "secondary"}
        confirmVariant="primary"
        icon={GitMerge}
        busy={pending?.ref === run.id && !pending.body.fix}
        disabled={disabled}
        question={`${pr ? "Open a pull request for" : "Land it on"} ${target.trim() || "its branch"}?`}
        onConfirm={() => landing.land(run.id, false)}
      >
        Land this one
      </ConfirmButton>
      {run.worktree?.landing?.fixable && <FixButton id={run.id} landing={landing} disabled={disabled} />}
    </>
  );
}
