import { Server, Unplug } from "lucide-react";
import { useNow } from "../lib/hooks";
import { Badge } from "../ui";
import { useStaleHost } from "./queries";
import { staleNote } from "./stale";

/** Names the host that something is on, with the machine that has a task of the fleet. It shows nothing for this machine. */
export function HostTag({ of: { host, machine } }: { of: { host?: string; machine?: string } }) {
  return host ? <Tag host={host} machine={machine} /> : null;
}

function Tag({ host, machine }: { host: string; machine: string | undefined }) {
  const stale = useStaleHost(host);
  const now = useNow(stale !== undefined, 30_000);
  const name = machine ? `${host}/${machine}` : host;
  const Icon = stale ? Unplug : Server;
  return (
    <Badge data-host={host} tone={stale ? "warn" : "plain"} title={stale ? staleNote(stale, now) : `On ${name}`} className="relative">
      <Icon size={11} className="shrink-0" />
      <span className="sr-only">on </span>
      <span className="max-w-32 truncate">{name}</span>
      {stale && <span> · {stale.status}</span>}
    </Badge>
  );
}
