import type { Run, RunDetail } from "../api/types";

export const statuses = ["blocked", "running", "pending", "idle", "completed", "failed", "cancelled"] as const;

export const hasEnded = (status: string) => ["completed", "failed", "cancelled"].includes(status);

/** Whether covey started the run and controls it. */
export const isWorker = (run: Run) => run.kind !== "";

/** Whether the run is a batch or a workflow: it has workers, and no conversation. */
export const isGroup = (run: Run) => run.role === "batch" || run.role === "workflow";

export const idOf = (item: { id: string }) => item.id;

export const shortId = (id: string) => id.slice(0, 8);

export const runName = (run: Run) => run.title || run.agent || "(untitled)";

export const runPath = (run: { id: string }) => `/runs/${run.id}`;

export const folderName = (path: string) => path.split("/").findLast(Boolean) ?? path;

/** Why a run has its status, or else what it is doing. */
export const doing = (run: Run) => run.reason || run.activity;

/** What a breadcrumb calls a run: `Run 1842abcd`, or `researcher (worker 2)`. */
function crumbName(run: Run): string {
  if (run.role === "batch" || !run.parent_id) return `Run ${shortId(run.id)}`;
  const name = run.name || run.agent || shortId(run.id);
  return run.position > 0 ? `${run.agent || name} (worker ${run.position})` : name;
}

/** A worker's running time, or the time that any other run has lasted, in milliseconds. */
export function elapsed(run: Run, now: number): number | undefined {
  if (!run.started_at) return undefined;
  if (isWorker(run)) return (run.clock?.elapsed_ms ?? 0) + (run.clock?.since ? now - Date.parse(run.clock.since) : 0);
  return (run.ended_at ? Date.parse(run.ended_at) : now) - Date.parse(run.started_at);
}

export const runCrumbs = (run: RunDetail, hrefOf: (run: Run) => string) =>
  [...run.ancestors, run].map((each) => ({ label: crumbName(each), href: hrefOf(each) }));

/** The same within an agent's page, where the path starts at the agent's own run and not at its batch. */
export function crumbsBelowBatch(run: RunDetail, hrefOf: (run: Run) => string) {
  const path = [...run.ancestors, run];
  if (path.length > 1 && path[0]?.role === "batch") path.shift();
  return path.map((each, i) => ({ label: i === 0 ? `Run ${shortId(each.id)}` : crumbName(each), href: hrefOf(each) }));
}

/** 2 running, 1 failed */
export const tally = (runs: readonly { status: string }[]) =>
  statuses
    .map((status) => ({ status, count: runs.filter((run) => run.status === status).length }))
    .filter(({ count }) => count > 0)
    .map(({ status, count }) => `${count} ${status}`)
    .join(", ");
