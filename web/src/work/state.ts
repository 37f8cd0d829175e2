import type { Landing, Run } from "../api/types";
import { hasEnded } from "../lib/runs";

const landingActivity = "landing: ";

/** What a run's landing is doing now, if one is under way. */
export const landingProgress = ({ status, activity }: Run) =>
  hasEnded(status) && activity.startsWith(landingActivity) ? activity.slice(landingActivity.length) : undefined;

export const isRefused = ({ status }: Landing) => status === "conflict" || status === "check_failed";

/** Whether the work is on its target. That of a pull request is not. */
export const hasLanded = ({ worktree }: Run) => worktree?.landing?.status === "landed" && !worktree.landing.pull_request;

/** Whether a run has finished work that is not on its target. A removed worktree's is on its branch. */
export function canLand(run: Run): boolean {
  const { worktree } = run;
  if (!worktree || !hasEnded(run.status) || hasLanded(run) || worktree.landing?.status === "nothing") return false;
  return worktree.files > 0 && (!worktree.removed || worktree.commits > 0);
}

/** The branch that a run's work was last meant for. It is empty for a run that started on a detached HEAD. */
export const targetOf = ({ worktree }: Run) => worktree?.landing?.into || (worktree?.target ?? "");

/**
 * The highest runs that have worktrees, of runs that each come before their children.
 * What is below one, such as a team's members, is its to bring in.
 */
export function owners(runs: readonly Run[]): Run[] {
  const covered = new Set<string>();
  return runs.filter((run) => {
    if (run.worktree || covered.has(run.parent_id)) covered.add(run.id);
    return run.worktree && !covered.has(run.parent_id);
  });
}

/** The runs that a landing of a whole tree lands. A best-of batch needs a pick, so its candidates are not among them. */
export function landedTogether(tree: readonly Run[]): Run[] {
  const bestOfs = new Set(tree.filter((run) => run.best_of).map((run) => run.id));
  return owners(tree).filter((run) => run.status === "completed" && canLand(run) && !bestOfs.has(run.parent_id));
}

/** Sorts the runs whose worktrees are still there by what they wait for. */
export function groupWorktrees(runs: readonly Run[]) {
  const isDelivered = (run: Run) => run.worktree?.landing?.status === "landed";
  const bestOfs = new Set(runs.filter((run) => run.best_of).map((run) => run.id));
  const decided = new Set(runs.filter((run) => isDelivered(run) && bestOfs.has(run.parent_id)).map((run) => run.parent_id));
  const wanted = new Set(owners(runs).filter((run) => canLand(run) && !isDelivered(run) && !decided.has(run.parent_id)));
  const present = runs.filter(({ worktree }) => worktree && !worktree.removed);
  return {
    toLand: present.filter((run) => wanted.has(run)),
    atWork: present.filter((run) => !hasEnded(run.status)),
    leftOver: present.filter((run) => hasEnded(run.status) && !wanted.has(run)),
  };
}
