import { Siren } from "lucide-react";
import { Link } from "wouter";
import type { Run, Schemas } from "../api/types";
import { useNow } from "../lib/hooks";
import { runName, runPath } from "../lib/runs";
import { ago, dateTime } from "../lib/time";
import { Badge } from "../ui";

type Alert = Schemas["Alert"];

const labels = { warn: "May be running away", limit: "Reached a limit" };

export function AlertBadge({ alert }: { alert: Alert }) {
  return (
    <Badge tone="bad" title={alert.detail}>
      ▲ {labels[alert.action]}
    </Badge>
  );
}

/** What a session was warned of, or stopped at. `isNamed` adds a link to it, for a page about several. */
export function AlertNote({ run, isNamed = false }: { run: Run; isNamed?: boolean }) {
  const now = useNow();
  const { alert } = run;
  if (!alert) return null;
  return (
    <article aria-label={`Alert: ${runName(run)}`} className="animate-appear space-y-1.5 rounded-xl border border-bad/30 bg-bad/6 p-4">
      <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
        <Siren size={15} className="text-bad" />
        <span className="font-medium text-bad">{labels[alert.action]}</span>
        {isNamed && (
          <Link href={runPath(run)} className="max-w-full truncate link">
            {runName(run)}
          </Link>
        )}
        <time dateTime={alert.time} title={dateTime(alert.time)} className="figure text-soft sm:ml-auto">
          {ago(now - Date.parse(alert.time))}
        </time>
      </div>
      <p className="wrap-anywhere">{alert.detail}</p>
    </article>
  );
}
