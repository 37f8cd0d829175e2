import { useLocation } from "wouter";
import { useHarnesses, useRunPages, useUsage } from "../../api/queries";
import { useNow } from "../../lib/hooks";
import { sinceOptions, startOfChoice } from "../../lib/periods";
import { roles, statuses } from "../../lib/runs";
import { useParam } from "../../lib/url";
import { ProjectFilter } from "../../run/ProjectFilter";
import { RunList } from "../../run/RunList";
import { Timeline } from "../../run/Timeline";
import { Button, Card, Empty, Filter, Loaded, SearchBox } from "../../ui";

/** The agents that have spent anything. */
const useAgentNames = () =>
  useUsage({ by: "agent" })
    .data?.rows.map((row) => row.key)
    .filter(Boolean)
    .sort() ?? [];

export function Runs({ as }: { as: "table" | "timeline" }) {
  const [path, navigate] = useLocation();
  const [title, setTitle] = useParam("title");
  const [status, setStatus] = useParam("status");
  const [role, setRole] = useParam("role");
  const [harness, setHarness] = useParam("harness");
  const [agent, setAgent] = useParam("agent");
  const [project, setProject] = useParam("project");
  const [period, setPeriod] = useParam("period");
  const since = startOfChoice(period, useNow(true, 60_000));
  const filters = [title, status, role, harness, agent, project, period];

  const pages = useRunPages({
    all: true,
    title,
    harness,
    agent,
    project,
    since,
    status: statuses.filter((each) => each === status),
    role: roles.filter((each) => each === role),
    // A search for a status wants those runs alone. Any other wants what they started, too.
    descendants: !status,
  });

  return (
    <div className="space-y-3">
      <div role="search" className="flex flex-wrap gap-2">
        <SearchBox label="Search titles" value={title} onChange={setTitle} />
        <Filter label="Status" options={statuses} value={status} onChange={setStatus} />
        <Filter label="Role" options={roles} value={role} onChange={setRole} />
        <Filter label="Harness" options={useHarnesses()} value={harness} onChange={setHarness} />
        <Filter label="Agent" options={useAgentNames()} value={agent} onChange={setAgent} />
        <ProjectFilter value={project} onChange={setProject} />
        <Filter label="Time" options={sinceOptions} value={period} onChange={setPeriod} />
      </div>
      <Card key={filters.join("\n")}>
        <Loaded query={pages}>
          {(runs) => {
            if (runs.length > 0) {
              return as === "table" ? (
                <RunList label="Runs" runs={runs} onEnd={pages.loadMore} />
              ) : (
                <Timeline runs={runs} onEnd={pages.loadMore} />
              );
            }
            if (!filters.some(Boolean)) return <Empty title="No runs yet" command={'covey run "review auth"'} />;
            return (
              <Empty title="No runs match">
                <Button onClick={() => navigate(path, { replace: true })}>Clear the filters</Button>
              </Empty>
            );
          }}
        </Loaded>
      </Card>
    </div>
  );
}
