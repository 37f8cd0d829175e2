import { GitBranch } from "lucide-react";
import type { Run, Schemas } from "../../api/types";
import { plural } from "../../lib/figures";
import { runName } from "../../lib/runs";
import { Accordion, Badge, Card, Section } from "../../ui";
import { Diff, Lines, useDiff } from "./Diff";

type Worktree = Schemas["Worktree"];

/** The work in a run's worktree, and in those of its descendants. */
export function Worktrees({ run, subtree }: { run: Run; subtree: readonly Run[] }) {
  const others = subtree.filter(({ id, worktree }) => worktree && id !== run.id);
  return (
    <>
      {run.worktree && <OwnChanges run={run} stored={run.worktree} />}
      {others.length > 0 && (
        <Section title="Branches">
          <Card className="divide-y">
            {others.map((other) => (
              <Accordion
                key={other.id}
                defaultOpen={others.length === 1}
                summary={
                  <>
                    <span className="min-w-0 flex-1 basis-40 truncate">{other.name ?? runName(other)}</span>
                    {other.worktree && <Summary worktree={other.worktree} isMeasured={other.ended_at !== null} />}
                  </>
                }
              >
                <Diff run={other} />
              </Accordion>
            ))}
          </Card>
        </Section>
      )}
    </>
  );
}

function OwnChanges({ run, stored }: { run: Run; stored: Worktree }) {
  const present = useDiff(run).data?.[0];
  return (
    <Section title="Changes" aside={<Summary worktree={present ?? stored} isMeasured={present !== undefined} />}>
      <Card>
        <Diff run={run} />
      </Card>
    </Section>
  );
}

function Summary({ worktree, isMeasured }: { worktree: Worktree; isMeasured: boolean }) {
  const { branch, files, commits, ignored, removed } = worktree;
  return (
    <span className="flex min-w-0 flex-wrap items-center gap-x-3 gap-y-1 text-xs text-soft">
      <span className="flex min-w-0 items-center gap-1 font-mono wrap-anywhere">
        <GitBranch size={12} aria-label="Branch" className="shrink-0 text-muted" />
        {branch}
      </span>
      {files > 0 && (
        <span>
          {plural(files, "file")} <Lines {...worktree} />
        </span>
      )}
      {files === 0 && isMeasured && <span>no changes</span>}
      {commits > 0 && <span>{plural(commits, "commit")}</span>}
      {ignored > 0 && <span>{plural(ignored, "ignored path")}</span>}
      {removed && <Badge>worktree removed</Badge>}
    </span>
  );
}
