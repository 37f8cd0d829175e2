import { ListFilter, ScrollText } from "lucide-react";
import { useMemo } from "react";
import { Link } from "wouter";
import { api } from "../../api/client";
import { usePages } from "../../api/pages";
import type { Schemas } from "../../api/types";
import { runPath, shortId } from "../../lib/runs";
import { dateTime } from "../../lib/time";
import { useFilter, useParam } from "../../lib/url";
import { Badge, Button, Card, Empty, Filter, Loaded, SearchBox, VirtualList } from "../../ui";

type Entry = Schemas["AuditEntry"];

const actions = ["start", "stop", "limit", "warn", "answer", "send", "cancel", "remove", "land", "trust", "settings"] as const;
const tones: Partial<Record<string, "bad" | "warn" | "accent">> = { limit: "bad", warn: "bad", answer: "warn", settings: "accent", trust: "accent" };

const keyOf = (entry: Entry) => String(entry.id);

export function AuditLog() {
  const [action, setAction] = useFilter("action", actions);
  const [typedRun, setRun] = useParam("run");
  const run = typedRun.trim();
  const log = usePages({
    queryKey: ["audit", action, run],
    limit: 200,
    fetchPage: (range) => api.GET("/api/v1/audit", { params: { query: { action: action || undefined, run, ...range } } }),
  });
  // A later page holds newer entries if the log grew by more than a page between their fetches.
  const latestFirst = useMemo(() => log.data?.toSorted((a, b) => b.id - a.id), [log.data]);
  const clearFilters = () => {
    setAction("");
    setRun("");
  };
  return (
    <div className="space-y-3">
      <div role="search" className="flex flex-wrap gap-2">
        <SearchBox label="A run's id" value={typedRun} onChange={setRun} />
        <Filter label="Action" options={actions} value={action} onChange={setAction} />
      </div>
      <Card key={[action, run].join("\n")}>
        <Loaded query={{ ...log, data: latestFirst }}>
          {(entries) => {
            if (entries.length > 0) {
              return (
                <VirtualList label="Audit log" items={entries} keyOf={keyOf} rowHeight={37} onEnd={log.loadMore}>
                  {(entry) => <AuditRow entry={entry} onFilter={setRun} />}
                </VirtualList>
              );
            }
            return action || run ? (
              <Empty icon={ListFilter} title="No entries match">
                <Button harmless onClick={clearFilters}>
                  Clear the filters
                </Button>
              </Empty>
            ) : (
              <Empty icon={ScrollText} title="Nothing on record" command={'covey run "review auth"'}>
                Starts, stops, limit hits, answers and settings changes are kept here.
              </Empty>
            );
          }}
        </Loaded>
      </Card>
    </div>
  );
}

function AuditRow({ entry: { time, action, run_id, title, detail }, onFilter }: { entry: Entry; onFilter: (runId: string) => void }) {
  return (
    <div className="flex flex-wrap items-baseline gap-x-4 gap-y-1 border-b px-4 py-2">
      <time dateTime={time} className="figure text-muted">
        {dateTime(time)}
      </time>
      <span className="w-16">
        <Badge tone={tones[action]}>{action}</Badge>
      </span>
      <span className="flex w-72 max-w-full items-baseline gap-2 max-lg:empty:hidden">
        {run_id && (
          <>
            <button
              type="button"
              title="Show only this run"
              aria-label={`Show only run ${shortId(run_id)}`}
              onClick={() => onFilter(run_id)}
              className="figure flex shrink-0 items-baseline gap-1 text-muted hover:text-ink"
            >
              {shortId(run_id)}
              <ListFilter size={11} />
            </button>
            <Link href={runPath({ id: run_id })} title={title} className="truncate link">
              {title ?? "(untitled)"}
            </Link>
          </>
        )}
      </span>
      <span className="min-w-0 flex-1 basis-64 text-soft wrap-anywhere">{detail}</span>
    </div>
  );
}
