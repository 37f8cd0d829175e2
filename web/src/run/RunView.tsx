import { useRun } from "../api/queries";
import type { Run } from "../api/types";
import { type Crumb, Loaded } from "../ui";

interface Props {
  id: string;
  /** Where the breadcrumb and the sub-tasks lead. By default, to the Run page. */
  hrefOf?: (run: Run) => string;
  /** What the breadcrumb shows before the run's ancestors. */
  crumbs?: readonly Crumb[];
}

export function RunView({ id }: Props) {
  return <Loaded query={useRun(id)}>{(run) => run.title}</Loaded>;
}
