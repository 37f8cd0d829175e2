import { useQuery } from "@tanstack/react-query";
import { Network } from "lucide-react";
import { Link } from "wouter";
import { api, unwrap } from "../../api/client";
import type { Schemas } from "../../api/types";
import { fleetHost } from "../../host/stale";
import { useNow } from "../../lib/hooks";
import { ago, dateTime } from "../../lib/time";
import { Card, Empty, Loaded, Meter, Section, Stat } from "../../ui";
import { LinkProblem, LinkStatus } from "./LinkStatus";

/** No event tells of the fleet's machines. */
const useFleet = () =>
  useQuery({ queryKey: ["fleet"], queryFn: () => unwrap(api.GET("/api/v1/fleet")), staleTime: 0, refetchInterval: ({ state }) => (state.data?.address ? 5000 : false) });

export function Fleet() {
  const query = useFleet();
  const aside = query.data?.address && (
    <Link href={`/observability/runs?host=${fleetHost}`} className="text-soft hover:text-ink">
      Its runs <span aria-hidden>›</span>
    </Link>
  );
  return (
    <Section title="Fleet" aside={aside}>
      <Card>
        <Loaded query={query}>{(fleet) => (fleet.address ? <Status fleet={fleet} /> : <NoFleet />)}</Loaded>
      </Card>
    </Section>
  );
}

const NoFleet = () => (
  <Empty icon={Network} title="There is no fleet" command="covey fleet status --temporal ADDRESS">
    A fleet gives queued tasks to whichever machine is free, through Temporal. Each machine takes part with <code className="text-xs">covey fleet join</code>. This
    connects covey to one:
  </Empty>
);

function Status({ fleet }: { fleet: Schemas["Fleet"] }) {
  return (
    <div className="divide-y">
      <div className="space-y-1.5 px-4 py-3">
        <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
          <h3 className="font-medium">Temporal</h3>
          <LinkStatus status={fleet.status ?? "connecting"} seenAt={fleet.seen_at} />
          <code className="text-xs text-soft wrap-anywhere">{fleet.address}</code>
          <span className="text-xs text-muted wrap-anywhere">namespace {fleet.namespace}</span>
        </div>
        <LinkProblem problem={fleet.problem} />
      </div>
      {fleet.status === "connected" && <Work fleet={fleet} />}
    </div>
  );
}

function Work({ fleet: { machines, batches, queued, running } }: { fleet: Schemas["Fleet"] }) {
  const slots = machines.reduce((sum, machine) => sum + machine.slots, 0);
  return (
    <>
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
        <Empty icon={Network} title="No machine has joined" command="covey fleet join --temporal ADDRESS --repo URL">
          Tasks wait in the queue until one does.
        </Empty>
      )}
    </>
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
