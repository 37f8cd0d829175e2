import { useQuery } from "@tanstack/react-query";
import { api, unwrap } from "../../api/client";
import { intervalFor } from "../../api/queries";
import type { Schemas, StatsQuery } from "../../api/types";
import { count } from "../../lib/figures";
import { zone } from "../../lib/time";
import { Card, Empty, Loaded, Meter, Section } from "../../ui";

export function TopCounts({ query }: { query: StatsQuery }) {
  const stats = useQuery({
    queryKey: ["stats", query],
    queryFn: () => unwrap(api.GET("/api/v1/stats", { params: { query: { zone, ...query } } })),
    refetchInterval: intervalFor(query),
  });
  return (
    <div className="grid gap-7 lg:grid-cols-2">
      <Section title="Top tools">
        <Card>
          <Loaded query={stats}>{({ kinds }) => <Ranking of="tool calls" counts={kinds} />}</Loaded>
        </Card>
      </Section>
      <Section title="Top errors">
        <Card>
          <Loaded query={stats}>{({ errors }) => <Ranking of="errors" counts={errors} />}</Loaded>
        </Card>
      </Section>
    </div>
  );
}

function Ranking({ of, counts }: { of: "tool calls" | "errors"; counts: Schemas["Count"][] }) {
  if (counts.length === 0) return <Empty title={`No ${of} in this period`} />;
  const most = Math.max(...counts.map((each) => each.count));
  return (
    <ol className="space-y-3 p-4">
      {counts.map((each) => (
        <li key={each.name} className="space-y-1.5">
          <div className="flex items-baseline gap-3">
            <span title={each.name} className="flex-1 truncate font-mono text-xs">
              {each.name}
            </span>
            {of === "tool calls" && each.failed > 0 && <span className="figure text-bad">{count(each.failed)} failed</span>}
            <span className="figure text-soft">{count(each.count)}</span>
          </div>
          <Meter share={each.count / most} color={of === "errors" ? "bg-bad/70" : "bg-info/70"} />
        </li>
      ))}
    </ol>
  );
}
