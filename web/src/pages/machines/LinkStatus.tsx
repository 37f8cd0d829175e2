import type { Host } from "../../api/types";
import { useNow } from "../../lib/hooks";
import { ago, dateTime } from "../../lib/time";
import { Badge } from "../../ui";

const tones = { connected: "good", connecting: "plain", stale: "warn", refused: "bad" } as const;

/** How the link to a host or to the fleet stands and, unless it is connected, when it last was. */
export function LinkStatus({ status, seenAt }: { status: Host["status"]; seenAt: string | null | undefined }) {
  const now = useNow(status !== "connected", 30_000);
  return (
    <>
      <Badge role="status" tone={tones[status]}>
        {status}
      </Badge>
      {status !== "connected" && seenAt && (
        <time dateTime={seenAt} title={dateTime(seenAt)} className="text-xs text-muted">
          last seen {ago(now - Date.parse(seenAt))}
        </time>
      )}
    </>
  );
}

export function LinkProblem({ problem }: { problem: Host["problem"] }) {
  if (!problem) return null;
  return (
    <p className="text-warn wrap-anywhere">
      {problem.message.replace(/\.?$/, ".")} <span className="text-soft">{problem.fix}</span>
    </p>
  );
}
