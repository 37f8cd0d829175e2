import { useUsage } from "../../api/queries";
import { presets } from "../../lib/periods";
import { Totals } from "../../run/Totals";
import { Card, Loaded, Section } from "../../ui";

export function Today() {
  return (
    <Section title="Today">
      <Card>
        <Loaded query={useUsage({ by: "harness", ...presets.today })}>{(report) => <Totals report={report} />}</Loaded>
      </Card>
    </Section>
  );
}
