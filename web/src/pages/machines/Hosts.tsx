import { Plus, Server, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { api, unwrap } from "../../api/client";
import { useAction } from "../../api/queries";
import type { Host } from "../../api/types";
import { useHostList } from "../../host/queries";
import { fleetHost } from "../../host/stale";
import { startPath } from "../../start/draft";
import { Button, Card, ConfirmButton, Empty, ErrorNote, Loaded, Section } from "../../ui";
import { AddHost } from "./AddHost";
import { LinkProblem, LinkStatus } from "./LinkStatus";

export function Hosts() {
  const [isAdding, setAdding] = useState(false);
  return (
    <Section
      title="Hosts"
      aside={
        <Button icon={Plus} aria-haspopup="dialog" data-command="Add a host" className="text-ink" onClick={() => setAdding(true)}>
          Add a host
        </Button>
      }
    >
      <Card>
        <Loaded query={useHostList()}>{(all) => <List hosts={all.filter(({ name }) => name !== fleetHost)} />}</Loaded>
      </Card>
      {isAdding && <AddHost onClose={() => setAdding(false)} />}
    </Section>
  );
}

function List({ hosts }: { hosts: readonly Host[] }) {
  if (hosts.length === 0) {
    return (
      <Empty icon={Server} title="There is no host" command="covey hosts add box me@box">
        A host is a machine that has covey, and that ssh reaches without a password. Its runs, asks and spend then show here.
      </Empty>
    );
  }
  return (
    <div className="divide-y">
      {hosts.map((host) => (
        <Row key={host.name} host={host} />
      ))}
    </div>
  );
}

function Row({ host: { name, destination, status, seen_at, version, problem } }: { host: Host }) {
  const remove = useAction(() => unwrap(api.DELETE("/api/v1/hosts/{name}", { params: { path: { name } } })));
  return (
    <article aria-label={`Host ${name}`} className="flex flex-wrap items-center gap-x-4 gap-y-2 py-3 pr-2 pl-4">
      <div className="min-w-0 flex-1 basis-72 space-y-1.5">
        <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
          <h3 className="font-medium wrap-anywhere">{name}</h3>
          <LinkStatus status={status} seenAt={seen_at} />
          <code className="text-xs text-soft wrap-anywhere">{destination}</code>
          {version && <span className="text-xs text-muted wrap-anywhere">covey {version}</span>}
        </div>
        <LinkProblem problem={problem} />
        <ErrorNote error={remove.error} />
      </div>
      <Link href={`/observability/runs?host=${encodeURIComponent(name)}`} className="text-soft hover:text-ink">
        Its runs <span aria-hidden>›</span>
      </Link>
      {status === "connected" && (
        <Link href={startPath({ host: name })} className="text-soft hover:text-ink">
          Start there <span aria-hidden>›</span>
        </Link>
      )}
      <ConfirmButton variant="ghost" icon={Trash2} busy={remove.isPending} question={`Forget ${name} and the copy of its runs? They go on there.`} onConfirm={() => remove.mutate()}>
        Remove
      </ConfirmButton>
    </article>
  );
}
