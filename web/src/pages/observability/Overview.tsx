import { ChartColumn } from "lucide-react";
import { useMemo } from "react";
import { useProjectNames } from "../../api/projects";
import { useUsage } from "../../api/queries";
import type { Schemas, StatsQuery } from "../../api/types";
import { useNow } from "../../lib/hooks";
import { columnKeys, endOf, isOneDay, type Period, periods, periodsInOrder, startOf } from "../../lib/periods";
import { useChoice, useParam } from "../../lib/url";
import { ProjectFilter } from "../../run/ProjectFilter";
import { Totals } from "../../run/Totals";
import { Card, Empty, Loaded, Section, Segmented } from "../../ui";
import { Chart } from "./Chart";
import { Legend } from "./Legend";
import { maxRanked, Ranking } from "./Ranking";
import { type Measure, measures, stack } from "./series";
import { TopCounts } from "./TopCounts";

const groupings = ["harness", "model", "project", "session", "branch"] as const;
const measureNames = ["cost", "tokens"] as const;

export function Overview() {
  const [period, setPeriod] = useChoice("period", periods);
  const [project, setProject] = useParam("project");
  const [by, setBy] = useChoice("by", groupings);
  const [measureName, setMeasure] = useChoice("measure", measureNames);
  const now = useNow(true, 60_000);
  const scope = { since: startOf(period, now), until: endOf(period, now), project };
  const isRanking = by === "session" || by === "branch";
  const sums = useUsage({ by, ...scope, limit: isRanking ? maxRanked : undefined });

  const measure = measures[measureName];
  const ranked = useMemo(() => sums.data?.rows.toSorted((a, b) => measure.of(b) - measure.of(a)) ?? [], [sums.data, measure]);
  const title = `${measureName === "cost" ? "Spend" : "Tokens"} by ${by}`;

  return (
    <div className="space-y-7">
      <Section
        title="Totals"
        aside={
          <>
            <ProjectFilter value={project} onChange={setProject} />
            <Segmented label="Period" options={periodsInOrder} value={period} onChange={setPeriod} />
          </>
        }
      >
        <Card>
          <Loaded query={sums}>{(report) => <Totals report={report} />}</Loaded>
        </Card>
      </Section>
      <Section
        title={title}
        aside={
          <>
            <Segmented label="Measure" options={measureNames} value={measureName} onChange={setMeasure} />
            <Segmented label="Split by" options={groupings} value={by} onChange={setBy} />
          </>
        }
      >
        <Card>
          {isRanking ? (
            <Loaded query={sums}>{() => (ranked.length > 0 ? <Ranking key={by} by={by} rows={ranked} measure={measure} /> : <NoCalls />)}</Loaded>
          ) : (
            <OverTime title={title} split={by} period={period} scope={scope} now={now} ranked={ranked} measure={measure} />
          )}
        </Card>
      </Section>
      <TopCounts query={scope} />
    </div>
  );
}

const NoCalls = () => <Empty icon={ChartColumn} title="No model calls in this period" command={'covey run "review auth"'} />;

interface OverTimeProps {
  title: string;
  split: "harness" | "model" | "project";
  period: Period;
  scope: StatsQuery;
  now: number;
  /** The sums of the whole period, the largest first. */
  ranked: Schemas["UsageRow"][];
  measure: Measure;
}

function OverTime({ title, split, period, scope, now, ranked, measure }: OverTimeProps) {
  const report = useUsage({ by: isOneDay(period) ? "hour" : "day", split, ...scope });
  const order = ranked.map((row) => row.key);
  const projectName = useProjectNames(split === "project" ? order : []);
  const nameOf = (key: string) => (split === "project" ? projectName(key) : key) || "unknown";
  return (
    <Loaded query={report}>
      {({ rows }) => {
        if (rows.length === 0) return <NoCalls />;
        const reported = rows.map((row) => row.key);
        const columns = stack(rows, columnKeys(period, reported, now), order, measure);
        return (
          <>
            <Chart label={title} columns={columns} names={order.map(nameOf)} measure={measure} />
            <Legend heading={split} rows={ranked} nameOf={nameOf} />
          </>
        );
      }}
    </Loaded>
  );
}
