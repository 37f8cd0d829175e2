import type { Run } from "../api/types";
import { useRunTime } from "../host/queries";
import { hasEnded } from "../lib/runs";
import { age, dateTime } from "../lib/time";

/** For how long a live run has had its status. */
export function StatusAge({ run }: { run: Run }) {
  const since = hasEnded(run.status) ? undefined : run.status_since;
  const now = useRunTime(run, Boolean(since));
  if (!since) return null;
  return (
    <time dateTime={since} title={`Since ${dateTime(since)}`} className="text-xs whitespace-nowrap text-muted">
      for {age(now - Date.parse(since))}
    </time>
  );
}
