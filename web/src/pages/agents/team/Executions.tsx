import { GitFork } from "lucide-react";
import { Link } from "wouter";
import { useRunPages } from "../../../api/queries";
import type { Run } from "../../../api/types";
import { plural } from "../../../lib/figures";
import { isGroup, runName, shortId } from "../../../lib/runs";
import { depths } from "../../../lib/tree";
import { RunList } from "../../../run/RunList";
import { TeamView } from "../../../team/TeamView";
import { Accordion, Button, Card, Elapsed, Empty, Loaded, StatusChip, UsageFigures } from "../../../ui";
import { type Agent, runCommand, useProject } from "../catalog";
import { usePaths } from "../paths";

interface Execution {
  lead: Run;
  workers: Run[];
}

/** Picks the runs that delegated out of a list in which each run comes before its children. */
function executionsOf(runs: readonly Run[]): Execution[] {
  const depth = depths(runs);
  const all: Execution[] = [];
  for (const run of runs) {
    if (depth.get(run.id) === 0) all.push({ lead: run, workers: [] });
    else all.at(-1)?.workers.push(run);
  }
  return all.filter(({ workers }) => workers.length > 0);
}

export function Executions({ agent: { name, recursion } }: { agent: Agent }) {
  const pages = useRunPages({ all: true, agent: name, origin: "worker", descendants: true, project: useProject() });
  return (
    <Card className="divide-y">
      <Loaded query={pages}>
        {(runs) => {
          const executions = executionsOf(runs);
          if (executions.length === 0) {
            return (
              <Empty icon={GitFork} title="No recent run has delegated" command={runCommand(name)}>
                {recursion.enabled ? "Give it a goal that is worth splitting." : "Turn recursion on, and give it a goal that is worth splitting."}
              </Empty>
            );
          }
          return executions.map((execution) => {
            const id = shortId(execution.lead.id);
            return (
              <Accordion key={id} id={id} summary={<Summary {...execution} />}>
                <Details agent={name} {...execution} />
              </Accordion>
            );
          });
        }}
      </Loaded>
      {pages.loadMore && (
        <div className="p-2 text-center">
          <Button variant="ghost" harmless onClick={pages.loadMore}>
            Look further back
          </Button>
        </div>
      )}
    </Card>
  );
}

function Summary({ lead, workers }: Execution) {
  const dot = <span className="-mx-1 text-muted max-sm:hidden"> · </span>;
  return (
    <>
      <span className="font-medium">
        Run <span className="font-mono">{shortId(lead.id)}</span>
      </span>
      {dot}
      <span className="text-soft">{plural(workers.filter((run) => !isGroup(run)).length, "worker")}</span>
      {dot}
      <span className="flex has-data-[status=blocked]:ml-1.5">
        <StatusChip status={lead.status} />
      </span>
      {dot}
      <span className="figure text-soft">
        <Elapsed run={lead} />
      </span>
      <span className="min-w-24 flex-1 truncate text-muted">{runName(lead)}</span>
      <UsageFigures usage={lead.tree_usage} />
    </>
  );
}

function Details({ agent, lead, workers }: Execution & { agent: string }) {
  const paths = usePaths();
  const hrefOf = (run: Run) => paths.agent(agent, "team", run.id);
  return (
    <div className="bg-well">
      <RunList label={`Workers of run ${shortId(lead.id)}`} runs={workers} hrefOf={hrefOf} />
      {workers.some((run) => run.role === "team-worker") && (
        <div className="border-t">
          <TeamView id={lead.id} />
        </div>
      )}
      <div className="border-t px-4 py-2.5 text-xs">
        <Link href={hrefOf(lead)} className="text-soft transition-colors hover:text-ink">
          Open the trace of {agent} <span aria-hidden>→</span>
        </Link>
      </div>
    </div>
  );
}
