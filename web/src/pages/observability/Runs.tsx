import { SearchX } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { useLocation } from "wouter";
import { useHarnesses, useRunPages, useUsage } from "../../api/queries";
import type { Run } from "../../api/types";
import { HostFilter, useHostFilter } from "../../host/HostFilter";
import { useFolds } from "../../lib/folds";
import { useNow } from "../../lib/hooks";
import type { Bounds } from "../../lib/periods";
import { roles, statuses } from "../../lib/runs";
import { useChoice, useFilter, useParam } from "../../lib/url";
import { outlasting, thinned } from "../../run/filtered";
import { FilterNotes } from "../../run/FilterNotes";
import { PeriodFilter } from "../../run/PeriodFilter";
import { ProjectFilter, useProjectFilter } from "../../run/ProjectFilter";
import { RunList } from "../../run/RunList";
import { orders } from "../../run/spans";
import { Timeline } from "../../run/Timeline";
import { usePeriod } from "../../run/usePeriod";
import { Button, Card, Empty, Filter, Loaded, SearchBox } from "../../ui";

/** The agents that have spent anything. */
const useAgentNames = () =>
  useUsage({ by: "agent" })
    .data?.rows.map((row) => row.key)
    .filter(Boolean)
    .sort() ?? [];

export function Runs({ as }: { as: "table" | "timeline" }) {
  const [path, navigate] = useLocation();
  const harnesses = useHarnesses();
  const [text, setText] = useParam("title");
  const [status, setStatus] = useFilter("status", statuses);
  const [role, setRole] = useFilter("role", roles);
  const [harness, setHarness] = useFilter("harness", harnesses);
  const [agent, setAgent] = useParam("agent");
  const [project, setProject] = useProjectFilter();
  const [host, setHost] = useHostFilter();
  const time = usePeriod("all");
  const [order] = useChoice("sort", orders);
  const filters = Object.entries({ text, status, role, harness, agent, project, host, ...time.period })
    .filter(([, value]) => value)
    .map(([name, value]) => `${name} = ${value}`)
    .join(", ");

  const pages = useRunPages({
    all: true,
    descendants: true,
    q: text,
    harness,
    agent,
    project,
    host,
    ...time.period,
    status: status ? [status] : [],
    role: role ? [role] : [],
    sort: as === "timeline" ? order : undefined,
  });

  return (
    <div className="space-y-3">
      <div role="search" className="flex flex-wrap gap-2">
        <SearchBox label="Title or id" value={text} onChange={setText} />
        <Filter label="Status" options={statuses} value={status} onChange={setStatus} />
        <Filter label="Role" options={roles} value={role} onChange={setRole} />
        <Filter label="Harness" options={harnesses} value={harness} onChange={setHarness} />
        <Filter label="Agent" options={useAgentNames()} value={agent} onChange={setAgent} />
        <ProjectFilter value={project} onChange={setProject} />
        <HostFilter value={host} onChange={setHost} />
        <PeriodFilter choice={time} />
      </div>
      <Card key={filters}>
        <Loaded query={pages}>
          {(runs) => {
            if (runs.length > 0) {
              return (
                <Filtered runs={runs} status={status} bounds={time.bounds.data}>
                  {(shown) => (as === "table" ? <RunList label="Runs" runs={shown} onEnd={pages.loadMore} /> : <Timeline runs={shown} onEnd={pages.loadMore} />)}
                </Filtered>
              );
            }
            if (!filters) return <Empty title="No runs yet" command={'covey run "review auth"'} />;
            return (
              <Empty icon={SearchX} title="No runs match">
                <p className="mb-3 wrap-anywhere">{filters}</p>
                <Button harmless onClick={() => navigate(path, { replace: true })}>
                  Clear the filters
                </Button>
              </Empty>
            );
          }}
        </Loaded>
      </Card>
    </div>
  );
}

interface FilteredProps {
  runs: readonly Run[];
  status: string;
  bounds?: Bounds;
  children: (shown: Run[]) => ReactNode;
}

/** A search for a status wants those runs alone, until one is opened. Any other wants what they started, too. */
function Filtered({ runs, status, bounds, children }: FilteredProps) {
  const [opened, toggle] = useFolds("others");
  const now = useNow(true, 60_000);
  const { shown, others } = useMemo(() => thinned(runs, status, opened), [runs, status, opened]);
  return <FilterNotes value={{ outlasting: outlasting(runs, bounds ?? {}, now), others, opened, toggle }}>{children(shown)}</FilterNotes>;
}
