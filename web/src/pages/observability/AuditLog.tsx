import { ScrollText } from "lucide-react";
import { useMemo } from "react";
import { Link } from "wouter";
import { api, unwrap } from "../../api/client";
import { usePages } from "../../api/pages";
import type { Schemas } from "../../api/types";
import { runPath, shortId } from "../../lib/runs";
import { dateTime } from "../../lib/time";
import { useParam } from "../../lib/url";
import { Badge, Card, Empty, Filter, Loaded, VirtualList } from "../../ui";

type Entry = Schemas["AuditEntry"];

const actions = ["start", "stop", "limit", "warn", "answer", "send", "cancel", "remove", "trust", "settings"] as const;
const tones: Partial<Record<string, "bad" | "warn" | "accent">> = { limit: "bad", warn: "bad", answer: "warn", settings: "accent", trust: "accent" };

const keyOf = (entry: Entry) => String(entry.id);

export function AuditLog() {
  const [chosen, setAction] = useParam("action");
  const action = actions.find((each) => each === chosen);
  const log = usePages({
    queryKey: ["audit", action],
    limit: 200,
    fetchPage: (range) => unwrap(api.GET("/api/v1/audit", { params: { query: { action, ...range } } })),
  });
  // A later page holds newer entries if the log grew by more than a page between their fetches.
  const latestFirst = useMemo(() => log.data?.toSorted((a, b) => b.id - a.id), [log.data]);
  return (
    <div className="space-y-3">
      <Filter label="Action" options={actions} value={action ?? ""} onChange={setAction} />
      <Card key={action}>
        <Loaded query={{ ...log, data: latestFirst }}>
          {(entries) =>
            entries.length === 0 ? (
              <Empty icon={ScrollText} title="Nothing on record" command={'covey run "review auth"'}>
                Starts, stops, limit hits, answers and settings changes are kept here.
              </Empty>
            ) : (
              <VirtualList label="Audit log" items={entries} keyOf={keyOf} rowHeight={37} onEnd={log.loadMore}>
                {(entry) => <AuditRow entry={entry} />}
              </VirtualList>
            )
          }
        </Loaded>
      </Card>
    </div>
  );
}

function AuditRow({ entry }: { entry: Entry }) {
  return (
    <div className="flex flex-wrap items-baseline gap-x-4 gap-y-1 border-b px-4 py-2">
      <time dateTime={entry.time} className="figure text-muted">
        {dateTime(entry.time)}
      </time>
      <span className="w-16">
        <Badge tone={tones[entry.action]}>{entry.action}</Badge>
      </span>
      <span className="figure w-15">
        {entry.run_id && (
          <Link href={runPath({ id: entry.run_id })} className="text-soft link hover:text-ink">
            {shortId(entry.run_id)}
          </Link>
        )}
      </span>
      <span className="min-w-0 flex-1 basis-64 wrap-anywhere">{entry.detail}</span>
    </div>
  );
}
