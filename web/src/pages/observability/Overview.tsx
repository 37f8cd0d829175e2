import { ChartColumn } from "lucide-react";
import { useUsage } from "../../api/queries";
import type { Schemas } from "../../api/types";
import { count } from "../../lib/figures";
import { useChoice, useNow } from "../../lib/hooks";
import { folderName } from "../../lib/runs";
import { Totals } from "../../run/Totals";
import { Card, Cost, Empty, Loaded, Section, Segmented, Tokens } from "../../ui";
import { Chart } from "./Chart";
import { columnKeys, periods, periodsInOrder, startOf } from "./periods";
import { colorAt, measures, stack } from "./series";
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

function Legend({ heading, rows, nameOf }: { heading: string; rows: Schemas["UsageRow"][]; nameOf: (key: string) => string }) {
  return (
    <div role="group" aria-label={`Sums by ${heading}`} tabIndex={0} className="max-h-72 overflow-y-auto border-t px-4 pb-2">
      <table className="w-full table-fixed text-right">
        <thead className="text-xs text-muted">
          <tr className="h-9 *:font-normal">
            <th className="text-left capitalize">{heading}</th>
            <th className="w-16 sm:w-28">Calls</th>
            <th className="w-16 sm:w-28">Tokens</th>
            <th className="w-20 sm:w-28">Cost</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((row, rank) => (
            <tr key={row.key} className="h-7.5">
              <td title={row.key} className="truncate text-left">
                <span className="mr-2.5 inline-block size-2 rounded-xs" style={{ background: colorAt(rank) }} />
                {nameOf(row.key)}
              </td>
              <td className="figure text-soft">{count(row.calls)}</td>
              <td className="figure text-soft">
                <Tokens usage={row} />
              </td>
              <td className="figure">
                <Cost usage={row} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
