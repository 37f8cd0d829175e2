import type { Run, RunDetail } from "../api/types";
import { compact, countedTokens, dollars, spent } from "../lib/figures";
import { isFleetTask, isWatched, isWorker } from "../lib/runs";
import { formatDuration, parseDuration } from "../lib/time";
import type { limitTerms } from "../start/terms";

const hasStoppedShort = (run: Run) => run.status === "failed" || run.status === "cancelled";

const holdsWork = (run: Run) => run.role === "batch" || run.role === "workflow" || (run.role === "team-lead" && !isWatched(run));

export const canResume = (run: Run) => holdsWork(run) && hasStoppedShort(run);

/** A workflow waits for a person after a step that has failed. */
export const isPaused = (run: Run) => run.role === "workflow" && run.reason.startsWith("pause:");

/** A limit that leaves a run no room to go on. */
export interface Reached {
  term: (typeof limitTerms)[number];
  /** 12.3k of 10k */
  figures: string;
  /** A value with as much room again, as it would be typed. */
  higher: string;
}

/** Rounds up to two digits. */
function round(n: number): number {
  const step = 10 ** Math.max(Math.floor(Math.log10(n)) - 1, 0);
  return Math.ceil(n / step) * step;
}

const units = {
  tokens: { format: compact, typed: (n: number) => compact(round(n)) },
  dollars: { format: dollars, typed: (amount: number) => (round(amount * 100) / 100).toFixed(2) },
  time: { format: formatDuration, typed: (ms: number) => (ms < 120_000 ? `${Math.round(ms / 1000) || 1}s` : `${Math.round(ms / 60_000)}m`) },
};

/** Of the runs that have reached a limit, it goes by the one that has used the most. */
function reached(term: Reached["term"], { format, typed }: (typeof units)["time"], uses: readonly { used: number; limit: number | undefined }[]): Reached[] {
  const [most] = uses.filter(({ used, limit }) => limit && used >= limit).toSorted((a, b) => b.used - a.used);
  return most?.limit ? [{ term, figures: `${format(most.used)} of ${format(most.limit)}`, higher: typed(2 * most.used) }] : [];
}

/** The workers that would go on with a run. Of a workflow's, a step's latest stands for those before it. */
function unfinishedWorkers(run: RunDetail): Run[] {
  const children = run.role === "workflow" ? [...new Map(run.children.map((child) => [child.name, child])).values()] : run.children;
  return [run, ...(holdsWork(run) ? children : [])].filter((each) => isWorker(each) && hasStoppedShort(each));
}

/** The limits that must be raised before a run that has stopped short can go on, by the rule of internal/policy/budget. */
export function reachedLimits(run: RunDetail): Reached[] {
  if (isWatched(run) || isFleetTask(run) || !(hasStoppedShort(run) || isPaused(run))) return [];
  const workers = unfinishedWorkers(run);
  const trees = [...run.ancestors, run];
  return [
    ...reached("limits.max_tokens", units.tokens, workers.map(({ usage, limits }) => ({ used: countedTokens(usage), limit: limits?.max_tokens }))),
    ...reached("limits.timeout", units.time, workers.map(({ clock, limits }) => ({ used: clock?.elapsed_ms ?? 0, limit: parseDuration(limits?.timeout ?? "") }))),
    ...reached("limits.max_total_tokens", units.tokens, trees.map(({ tree_usage, limits }) => ({ used: countedTokens(tree_usage), limit: limits?.max_total_tokens }))),
    ...reached("limits.max_cost", units.dollars, trees.map(({ tree_usage, limits }) => ({ used: spent(tree_usage), limit: limits?.max_cost }))),
  ];
}

/** Whether the dollars a day, which are the guard's, have stopped a run. */
export const hasMetDailyLimit = (run: RunDetail) =>
  hasStoppedShort(run) && [run, ...unfinishedWorkers(run)].some(({ reason }) => reason.startsWith("daily cost limit"));
