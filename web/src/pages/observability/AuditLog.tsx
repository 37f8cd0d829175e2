import { useInfiniteQuery } from "@tanstack/react-query";
import { ScrollText } from "lucide-react";
import { Link } from "wouter";
import { api, unwrap } from "../../api/client";
import type { Schemas } from "../../api/types";
import { useParam } from "../../lib/hooks";
import { runPath, shortId } from "../../lib/runs";
import { dateTime } from "../../lib/time";
import { Badge, Card, Empty, Filter, Loaded, VirtualList } from "../../ui";

type Entry = Schemas["AuditEntry"];

const actions = ["start", "stop", "limit", "answer", "send", "cancel", "remove", "trust", "settings"] as const;
const tones: Partial<Record<string, "bad" | "warn" | "accent">> = { limit: "bad", answer: "warn", settings: "accent", trust: "accent" };
const limit = 200;

const keyOf = (entry: Entry) => String(entry.id);

/** An entry can be on two pages if the log grew between their fetches. */
const latestFirst = ({ pages }: { pages: Entry[][] }) =>
  [...new Map(pages.flat().map((entry) => [entry.id, entry])).values()].sort((a, b) => b.id - a.id);

export function AuditLog() {
  const [chosen, setAction] = useParam("action");
  const action = actions.find((each) => each === chosen);
  const log = useInfiniteQuery({
    queryKey: ["audit", action],
    queryFn: ({ pageParam: offset }) => unwrap(api.GET("/api/v1/audit", { params: { query: { action, limit, offset } } })),
    initialPageParam: 0,
    getNextPageParam: (page, _, offset) => (page.length < limit ? undefined : offset + limit),
    select: latestFirst,
  });
  const loadMore = log.hasNextPage && !log.isFetching && !log.error ? () => void log.fetchNextPage() : undefined;
  return (
    <div className="space-y-3">
      <Filter label="Action" options={actions} value={action ?? ""} onChange={setAction} />
      <Card>
        <Loaded query={log}>
          {(entries) =>
            entries.length === 0 ? (
              <Empty icon={ScrollText} title="Nothing on record" command={'covey run "review auth"'}>
                Starts, stops, limit hits, answers and settings changes are kept here.
              </Empty>
            ) : (
              <VirtualList label="Audit log" items={entries} keyOf={keyOf} rowHeight={37} onEnd={loadMore}>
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
          <Link href={runPath({ id: entry.run_id })} className="text-soft underline decoration-white/25 underline-offset-3 hover:text-ink">
            {shortId(entry.run_id)}
          </Link>
        )}
      </span>
      <span className="min-w-0 flex-1 basis-64 wrap-anywhere">{entry.detail}</span>
    </div>
  );
}
