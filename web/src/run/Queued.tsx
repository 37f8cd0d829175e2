import type { Run } from "../api/types";
import { dateTime, timeOfDay } from "../lib/time";
import { Badge, Card } from "../ui";

/** The follow-ups that a run has yet to take up. It takes no room if there are none. */
export function Queued({ run: { queued } }: { run: Run }) {
  if (!queued) return null;
  return (
    <Card>
      <ul aria-label="Queued follow-ups" className="divide-y">
        {queued.map(({ label, sent_at }) => (
          <li key={sent_at + label} className="flex items-baseline gap-3 px-4 py-2.5">
            <Badge tone="warn">queued</Badge>
            <span className="min-w-0 flex-1 wrap-anywhere">{label}</span>
            <time dateTime={sent_at} title={`Sent ${dateTime(sent_at)}`} className="figure text-muted">
              {timeOfDay(sent_at)}
            </time>
          </li>
        ))}
      </ul>
    </Card>
  );
}
