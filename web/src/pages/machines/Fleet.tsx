import { useQuery } from "@tanstack/react-query";
import { Network } from "lucide-react";
import { Link } from "wouter";
import { api, ApiError, explain, unwrap } from "../../api/client";
import type { Schemas } from "../../api/types";
import { fleetHost } from "../../host/stale";
import { useNow } from "../../lib/hooks";
import { ago, dateTime } from "../../lib/time";
import { Card, Empty, Loaded, Meter, Section, Stat } from "../../ui";

const joinCommand = "covey fleet join --temporal ADDRESS --repo URL";

/** No event tells of the fleet's machines. */
const useFleet = () =>
  useQuery({ queryKey: ["fleet"], queryFn: () => unwrap(api.GET("/api/v1/fleet")), staleTime: 0, refetchInterval: ({ state }) => state.data && 5000 });

export function Fleet() {
  const query = useFleet();
  const { data: fleet, error } = query;
  const aside = fleet && (
    <Link href={`/observability/runs?host=${fleetHost}`} className="text-soft hover:text-ink">
      Its runs <span aria-hidden>›</span>
    </Link>
  );
  return (
    <Section title="Fleet" aside={aside}>
      <Card>
        {error instanceof ApiError && error.status === 404 ? (
          <Empty icon={Network} title="There is no fleet" command={joinCommand}>
            A fleet gives queued tasks to whichever machine is free, through Temporal. {explain(error)}
          </Empty>
        ) : (
          <Loaded query={query}>{(loaded) => <Status fleet={loaded} />}</Loaded>
        )}
      </Card>
    </Section>
  );
}

function Status({ fleet: { address, namespace, machines, batches, queued, running } }: { fleet: Schemas["Fleet"] }) {
  const slots = machines.reduce((sum, machine) => sum + machine.slots, 0);
  return (
    <div className="divide-y">
      <div className="grid grid-cols-3">
        <Stat label="Batches">{batches}</Stat>
        <Stat label="Queued">{queued}</Stat>
        <Stat label="Running" note={`of ${slots} at once`}>
          {running}
        </Stat>
      </div>
      {machines.map((machine) => (
        <Machine key={machine.name} machine={machine} />
      ))}
      {machines.length === 0 && (
        <Empty icon={Network} title="No machine has joined" command={joinCommand}>
          Tasks wait in the queue until one does.
        </Empty>
      )}
      <p className="px-4 py-2 text-xs text-muted wrap-anywhere">
        Temporal at <code>{address}</code>, namespace <code>{namespace}</code>
      </p>
    </div>
  );
}

function Machine({ machine: { name, slots, running, harnesses, repos, seen_at } }: { machine: Schemas["FleetMachine"] }) {
  const now = useNow(true, 30_000);
  return (
    <article aria-label={`Machine ${name}`} className="flex flex-wrap items-center gap-x-6 gap-y-2 px-4 py-3">
      <div className="min-w-0 flex-1 basis-72 space-y-1">
        <div className="flex flex-wrap items-baseline gap-x-2.5">
          <h3 className="font-medium wrap-anywhere">{name}</h3>
          <span className="text-xs text-soft wrap-anywhere">{harnesses.join(", ")}</span>
          <time dateTime={seen_at} title={dateTime(seen_at)} className="text-xs text-muted">
            seen {ago(now - Date.parse(seen_at))}
          </time>
        </div>
        <p className="font-mono text-xs text-muted wrap-anywhere">{repos.join(", ")}</p>
      </div>
      <div className="w-40 space-y-1">
        <p className="figure text-soft">
          {running} of {slots} in use
        </p>
        <Meter share={running / Math.max(slots, 1)} />
      </div>
    </article>
  );
}
