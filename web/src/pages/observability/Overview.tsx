import { ChartColumn } from "lucide-react";
import { useUsage } from "../../api/queries";
import { useNow } from "../../lib/hooks";
import { folderName } from "../../lib/runs";
import { useChoice } from "../../lib/url";
import { Totals } from "../../run/Totals";
import { Card, Empty, Loaded, Section, Segmented } from "../../ui";
import { Chart } from "./Chart";
import { Legend } from "./Legend";
import { columnKeys, periods, periodsInOrder, startOf } from "./periods";
import { measures, stack } from "./series";
import { TopCounts } from "./TopCounts";

const splits = ["harness", "model", "project"] as const;
const measureNames = ["cost", "tokens"] as const;

export function Overview() {
  const [period, setPeriod] = useChoice("period", periods);
  const [split, setSplit] = useChoice("by", splits);
  const [measureName, setMeasure] = useChoice("measure", measureNames);
  const now = useNow(true, 60_000);
  const since = startOf(period, now);
  const sums = useUsage({ by: split, since });
  const overTime = useUsage({ by: period === "today" ? "hour" : "day", split, since });

  const measure = measures[measureName];
  const ranked = sums.data?.rows.toSorted((a, b) => measure.of(b) - measure.of(a)) ?? [];
  const nameOf = (key: string) => (split === "project" ? folderName(key) : key) || "unknown";
  const title = `${measureName === "cost" ? "Spend" : "Tokens"} by ${split}`;

  return (
    <div className="space-y-7">
      <Section title="Totals" aside={<Segmented label="Period" options={periodsInOrder} value={period} onChange={setPeriod} />}>
        <Card>
          <Loaded query={sums}>{(report) => <Totals report={report} />}</Loaded>
        </Card>
      </Section>
      <Section
        title={title}
        aside={
          <>
            <Segmented label="Measure" options={measureNames} value={measureName} onChange={setMeasure} />
            <Segmented label="Split by" options={splits} value={split} onChange={setSplit} />
          </>
        }
      >
        <Card>
          <Loaded query={overTime}>
            {({ rows }) => {
              if (rows.length === 0) {
                return <Empty icon={ChartColumn} title="No model calls in this period" command={'covey run "review auth"'} />;
              }
              const keys = columnKeys(
                period,
                rows.map((row) => row.key),
                now,
              );
              const order = ranked.map((row) => row.key);
              return (
                <>
                  <Chart label={title} columns={stack(rows, keys, order, measure)} names={order.map(nameOf)} measure={measure} />
                  <Legend heading={split} rows={ranked} nameOf={nameOf} />
                </>
              );
            }}
          </Loaded>
        </Card>
      </Section>
      <TopCounts since={since} />
    </div>
  );
}
