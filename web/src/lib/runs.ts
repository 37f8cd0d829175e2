import type { Run, RunDetail } from "../api/types";
import { fleetHost } from "../host/stale";

export const statuses = ["blocked", "running", "pending", "idle", "completed", "failed", "cancelled"] as const;

export const roles = ["session", "task", "team-lead", "team-worker", "batch", "workflow"] as const;

export const hasEnded = (status: string) => ["completed", "failed", "cancelled"].includes(status);

/** Whether covey started the run and controls it. */
export const isWorker = (run: Run) => run.kind !== "";

/** Whether the run is a batch or a workflow: it has workers, and no conversation. */
export const isGroup = (run: Run) => run.role === "batch" || run.role === "workflow";

/** Whether the run is a conversation that covey did not start. */
export const isWatched = (run: Run) => !isWorker(run) && !isGroup(run);

/** Such a task takes no message, and goes on only with its batch. */
export const isFleetTask = (run: Run) => run.host === fleetHost && isWorker(run);

/** Whether a person can give the run a message. A worker takes one even after its end. */
export const takesMessages = (run: Run) => (isWorker(run) && !isFleetTask(run)) || (isWatched(run) && !hasEnded(run.status));

/** Whether the run has a session that is over, and that its harness could resume. */
export const canPickUp = (run: Run) => hasEnded(run.status) && run.session_id !== "";

/** Whether a look at the run would clear a mark. A worker counts for its batch and a session for its workflows, but a subagent not for its session. */
export function isUnreadHere(run: RunDetail): boolean {
  const isUnreadWork = (each: Run) => each.unread && !isWatched(each);
  return Boolean(run.unread) || run.ancestors.some(isUnreadWork) || run.children.some(isUnreadWork);
}

/** The run's id if it leads a team, or that of the lead if it is a team's batch. */
export function teamLead(run: RunDetail): string | undefined {
  if (run.role === "team-lead" || run.children.some(({ role }) => role === "team-worker")) return run.id;
  return run.role === "batch" ? run.children.find(({ role }) => role === "team-lead")?.id : undefined;
}

/** Puts the worker of a batch of one in its batch's place. The title tells such a batch from one that a filter has thinned. */
export function withoutLoneBatches(runs: readonly Run[]): Run[] {
  const childCounts = new Map<string, number>();
  for (const { parent_id } of runs) childCounts.set(parent_id, (childCounts.get(parent_id) ?? 0) + 1);
  const isLone = (batch: Run | undefined, next: Run | undefined) =>
    batch?.role === "batch" && !batch.best_of && childCounts.get(batch.id) === 1 && next?.parent_id === batch.id && next.title === batch.title;
  return runs.flatMap((run, i) => {
    const before = runs[i - 1];
    if (isLone(run, runs[i + 1])) return [];
    return before && isLone(before, run) ? { ...run, parent_id: before.parent_id, unread: before.unread } : run;
  });
}

export const idOf = (item: { id: string }) => item.id;

export const shortId = (id: string) => id.slice(0, 8);

export const runName = (run: Run) => run.title || run.agent || "(untitled)";

/** A run's name for a view that shows its handle too, with which a step's or a member's title begins. */
export const workName = (run: Run) => (run.name && run.title.startsWith(`${run.name}: `) ? run.title.slice(run.name.length + 2) : runName(run));

/** Who does a run: `researcher-2`, `batch`, or `workflow build`. */
export const actorName = (run: Run) => (isGroup(run) ? [run.role, run.name].filter(Boolean).join(" ") : run.name || run.agent);

export const runPath = (run: { id: string }) => `/runs/${run.id}`;

/** A run's page, with its trace open at a step. */
export const stepPath = (runId: string, stepId: string) => `${runPath({ id: runId })}?step=${encodeURIComponent(stepId)}`;

/** Why a run has its status, or else what it is doing. */
export const statusDetail = (run: Run) => run.reason || run.activity;

/** The milliseconds that a run has worked. Where there is no record of that, it is the time that the run has lasted. */
export function elapsed(run: Run, now: number): number | undefined {
  if (!run.started_at) return undefined;
  if (isWorker(run) || run.clock || run.status === "idle") return (run.clock?.elapsed_ms ?? 0) + (run.clock?.since ? now - Date.parse(run.clock.since) : 0);
  return (run.ended_at ? Date.parse(run.ended_at) : now) - Date.parse(run.started_at);
}

/** 2 running, 1 failed. A group's status is that of its workers, so it counts only while it waits at a pause. */
export function statusSummary(runs: readonly Run[]): string {
  const relevant = runs.filter((run) => !isGroup(run) || run.reason.startsWith("pause:"));
  return statuses
    .map((status) => ({ status, count: relevant.filter((run) => run.status === status).length }))
    .filter(({ count }) => count > 0)
    .map(({ status, count }) => `${count} ${status}`)
    .join(", ");
}
