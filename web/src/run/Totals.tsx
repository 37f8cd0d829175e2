import type { Schemas } from "../api/types";
import { compact, count, doubts, tokens } from "../lib/figures";
import { Cost, Stat, Tokens } from "../ui";

/** The headline figures of a usage report. */
export function Totals({ report: { total, subagents } }: { report: Schemas["UsageReport"] }) {
  return (
    <>
      <div className="grid grid-cols-2 md:grid-cols-4 md:divide-x">
        <Stat label="Spend">
          <Cost usage={total} />
        </Stat>
        <Stat label="Tokens" note={`and ${compact(total.cache_read)} cache reads`}>
          <Tokens usage={total} />
        </Stat>
        <Stat label="Model calls">{count(total.calls)}</Stat>
        <Stat label="Workers and subagents" note={`${tokens(subagents)} tokens`}>
          <Cost usage={subagents} />
        </Stat>
      </div>
      {doubts(total) && <p className="border-t px-4 py-2 text-xs text-soft first-letter:uppercase">{doubts(total)}.</p>}
    </>
  );
}
