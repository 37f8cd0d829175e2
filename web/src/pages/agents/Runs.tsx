import { useRunPages } from "../../api/queries";
import type { Run, RunQuery } from "../../api/types";
import { cost, count, tokens } from "../../lib/figures";
import { RunList } from "../../run/RunList";
import { Card, Cost, Empty, Loaded, Stat, Tokens } from "../../ui";
import { successRate } from "./AgentStatus";
import { type Stats, useProject } from "./catalog";

interface Props {
  stats: Stats;
  query: RunQuery;
  hrefOf?: (run: Run) => string;
  /** The command that starts a run. */
  command: string;
}

/** An agent's totals, and its runs with their descendants. */
export function Runs({ stats, query, hrefOf, command }: Props) {
  const pages = useRunPages({ ...query, all: true, descendants: true, project: useProject() });
  return (
    <div className="space-y-4">
      <Card className="grid grid-cols-2 md:grid-cols-4 md:divide-x">
        <Stat label="Runs">{count(stats.runs)}</Stat>
        <Stat label="Success rate" note={`${count(stats.completed)} completed · ${count(stats.failed)} failed`}>
          {successRate(stats)}
        </Stat>
        <Stat label="Tokens" note={`${tokens(stats.usage)} own`}>
          <Tokens usage={stats.tree_usage} />
        </Stat>
        <Stat label="Spend" note={`${cost(stats.usage)} own`}>
          <Cost usage={stats.tree_usage} />
        </Stat>
      </Card>
      <Card>
        <Loaded query={pages}>
          {(runs) =>
            runs.length > 0 ? <RunList label="Runs" runs={runs} hrefOf={hrefOf} onEnd={pages.loadMore} /> : <Empty title="No runs yet" command={command} />
          }
        </Loaded>
      </Card>
    </div>
  );
}
