import type { Run } from "../api/types";

export const statuses = ["blocked", "running", "pending", "idle", "completed", "failed", "cancelled"] as const;

export const roles = ["session", "task", "team-lead", "team-worker", "batch", "workflow"] as const;

export const hasEnded = (status: string) => ["completed", "failed", "cancelled"].includes(status);

/** Whether covey started the run and controls it. */
export const isWorker = (run: Run) => run.kind !== "";

/** Whether the run is a batch or a workflow: it has workers, and no conversation. */
export const isGroup = (run: Run) => run.role === "batch" || run.role === "workflow";

/** Whether the run is a conversation that covey did not start. */
export const isWatched = (run: Run) => !isWorker(run) && !isGroup(run);

export const idOf = (item: { id: string }) => item.id;

export const shortId = (id: string) => id.slice(0, 8);

export const runName = (run: Run) => run.title || run.agent || "(untitled)";

/** Who does a run: `researcher-2`, `batch`, or `workflow build`. */
export const actorName = (run: Run) => (isGroup(run) ? [run.role, run.name].filter(Boolean).join(" ") : run.name || run.agent);

export const runPath = (run: { id: string }) => `/runs/${run.id}`;

export const folderName = (path: string) => path.split("/").findLast(Boolean) ?? path;

/** Why a run has its status, or else what it is doing. */
export const statusDetail = (run: Run) => run.reason || run.activity;

/** A worker's running time, or the time that any other run has lasted, in milliseconds. */
export function elapsed(run: Run, now: number): number | undefined {
  if (!run.started_at) return undefined;
  if (isWorker(run)) return (run.clock?.elapsed_ms ?? 0) + (run.clock?.since ? now - Date.parse(run.clock.since) : 0);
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
