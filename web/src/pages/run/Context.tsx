import type { Run } from "../../api/types";
import { percent } from "../../lib/figures";
import { useNow } from "../../lib/hooks";
import { dateTime } from "../../lib/time";
import { compaction, fillInTokens, percentFull } from "../../run/context";
import { Card, levelColors, Meter, Section } from "../../ui";

export function Context({ run: { context } }: { run: Run }) {
  const now = useNow(true, 30_000);
  if (!context?.used && !context?.compacted_at) return null;
  const full = percentFull(context);
  return (
    <Section title="Context">
      <Card className="space-y-1.5 p-4 text-xs">
        <p className="figure flex justify-between gap-2 text-soft">
          {fillInTokens(context)}
          {full !== undefined && <span className={levelColors(full).text}>{percent(full)}</span>}
        </p>
        {full !== undefined && <Meter share={full / 100} color={levelColors(full).bar} />}
        {context.compacted_at && (
          <p title={dateTime(context.compacted_at)} className="text-muted first-letter:uppercase">
            {compaction(context, now)}
          </p>
        )}
      </Card>
    </Section>
  );
}
