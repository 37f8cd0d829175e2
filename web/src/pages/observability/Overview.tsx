import { ChartColumn } from "lucide-react";
import { useMemo } from "react";
import { useProjectNames } from "../../api/projects";
import { useUsage } from "../../api/queries";
import type { Schemas, StatsQuery } from "../../api/types";
import { HostFilter, useHostFilter } from "../../host/HostFilter";
import { useHosts } from "../../host/queries";
import { useNow } from "../../lib/hooks";
import { dayKeys, hourKeys, isOneDay, usageCommand } from "../../lib/periods";
import { useChoice } from "../../lib/url";
import { PeriodFilter } from "../../run/PeriodFilter";
import { ProjectFilter, useProjectFilter } from "../../run/ProjectFilter";
import { Totals } from "../../run/Totals";
import { type PeriodChoice, usePeriod } from "../../run/usePeriod";
import { Card, CopyLine, Empty, Loaded, Section, Segmented } from "../../ui";
import { Chart } from "./Chart";
import { Legend } from "./Legend";
import { maxRanked, Ranking } from "./Ranking";
import { type Measure, measures, stack } from "./series";
import { TopCounts } from "./TopCounts";

const groupings = ["harness", "model", "project", "session", "branch", "host"] as const;
const measureNames = ["cost", "tokens"] as const;

export function Overview() {
  const time = usePeriod("7 days");
  const [project, setProject] = useProjectFilter();
  const [by, setBy] = useChoice("by", groupings);
  const [measureName, setMeasure] = useChoice("measure", measureNames);
  const [host, setHost] = useHostFilter();
  const hasHosts = useHosts().length > 0;
  const offered = groupings.filter((each) => each !== "host" || hasHosts || by === "host");
  const scope = { ...time.period, project, host };
  const isRanking = by === "session" || by === "branch";
  const sums = useUsage({ by, ...scope, limit: isRanking ? maxRanked : undefined });

  const measure = measures[measureName];
  const ranked = useMemo(() => sums.data?.rows.toSorted((a, b) => measure.of(b) - measure.of(a)) ?? [], [sums.data, measure]);
  const command = usageCommand({ ...scope, by });
  const title = `${measureName === "cost" ? "Spend" : "Tokens"} by ${by}`;

  return (
    <div className="space-y-7">
      <Section
        title="Totals"
        aside={
          <>
            <ProjectFilter value={project} onChange={setProject} />
            <HostFilter value={host} onChange={setHost} />
            <PeriodFilter choice={time} />
          </>
        }
      >
        <Card>
          <Loaded query={sums}>{(report) => <Totals report={report} />}</Loaded>
        </Card>
        <CopyLine key={command} text={command} />
      </Section>
      <Section
        title={title}
        aside={
          <>
            <Segmented label="Measure" options={measureNames} value={measureName} onChange={setMeasure} />
            <Segmented label="Split by" options={offered} value={by} onChange={setBy} />
          </>
        }
      >
        <Card>
          {isRanking ? (
            <Loaded query={sums}>{() => (ranked.length > 0 ? <Ranking key={by} by={by} rows={ranked} measure={measure} /> : <NoCalls />)}</Loaded>
          ) : (
            <OverTime title={title} split={by} bounds={time.bounds} scope={scope} ranked={ranked} measure={measure} />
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
  split: "harness" | "model" | "project" | "host";
  scope: StatsQuery;
  bounds: PeriodChoice["bounds"];
  /** The sums of the whole period, the largest first. */
  ranked: Schemas["UsageRow"][];
  measure: Measure;
}

function OverTime({ title, split, scope, bounds, ranked, measure }: OverTimeProps) {
  const now = useNow(true, 60_000);
  const report = useUsage({ by: isOneDay(scope) ? "hour" : "day", split, ...scope });
  const order = ranked.map((row) => row.key);
  const projectName = useProjectNames(split === "project" ? order : [], { acrossHosts: true });
  const nameOf = (key: string) => (split === "project" ? projectName(key) : key) || "unknown";
  return (
    <Loaded query={bounds.data ? report : { ...bounds, data: undefined }}>
      {({ rows }) => {
        if (rows.length === 0) return <NoCalls />;
        const reported = rows.map((row) => row.key);
        const since = bounds.data?.since;
        const columns = stack(rows, isOneDay(scope) && since ? hourKeys(since) : dayKeys(bounds.data ?? {}, reported, now), order);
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
