import { useUsage } from "../../api/queries";
import { useNow } from "../../lib/hooks";
import { startOfDay } from "../../lib/time";
import { Totals } from "../../run/Totals";
import { Card, Loaded, Section } from "../../ui";

export function Today() {
  const since = startOfDay(useNow(true, 30_000)).toISOString();
  return (
    <Section title="Today">
      <Card>
        <Loaded query={useUsage({ by: "harness", since })}>{(report) => <Totals report={report} />}</Loaded>
      </Card>
    </Section>
  );
}
