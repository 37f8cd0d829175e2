import type { Run, RunDetail } from "../api/types";
import { actorName, shortId } from "../lib/runs";

/** `Run 1842abcd`, `workflow build`, `researcher (worker 2)`, or the name of a step or a member. */
function crumbName(run: Run, parent: Run | undefined): string {
  if (run.role === "workflow") return actorName(run);
  if (run.role === "batch" || !parent) return `Run ${shortId(run.id)}`;
  const isNamed = parent.role === "workflow" || run.role === "team-worker";
  if (run.position > 0 && !isNamed) return `${run.agent || actorName(run)} (worker ${run.position})`;
  return actorName(run) || shortId(run.id);
}

const crumbsOf = (path: Run[], hrefOf: (run: Run) => string) =>
  path.map((run, i) => ({ label: crumbName(run, path[i - 1]), href: hrefOf(run) }));

export const runCrumbs = (run: RunDetail, hrefOf: (run: Run) => string) => crumbsOf([...run.ancestors, run], hrefOf);

/** The same within an agent's page, where the path starts at the agent's own run and not at its batch. */
export const crumbsBelowBatch = (run: RunDetail, hrefOf: (run: Run) => string) =>
  crumbsOf([...run.ancestors.slice(run.ancestors[0]?.role === "batch" ? 1 : 0), run], hrefOf);
