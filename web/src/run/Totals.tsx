import { Link } from "wouter";
import type { Schemas } from "../api/types";
import { calls, caveats, compact, estimateNote, isUnknown, tokens, unreadNote } from "../lib/figures";
import { Cost, Stat, Tokens } from "../ui";

/** The headline figures of a usage report. */
export function Totals({ report: { total, subagents, unread } }: { report: Schemas["UsageReport"] }) {
  const mayLackHistory = Boolean(unread);
  return (
    <>
      <div className="grid grid-cols-2 md:grid-cols-4 md:divide-x">
        <Stat label="Spend">
          <Cost usage={total} mayLackHistory={mayLackHistory} />
        </Stat>
        <Stat label="Tokens" note={isUnknown(total) ? undefined : `and ${compact(total.cache_read)} cache reads`}>
          <Tokens usage={total} mayLackHistory={mayLackHistory} />
        </Stat>
        <Stat label="Model calls">{calls(total, mayLackHistory)}</Stat>
        <Stat label="Workers and subagents" note={`${tokens(subagents, mayLackHistory)} tokens`}>
          <Cost usage={subagents} mayLackHistory={mayLackHistory} />
        </Stat>
      </div>
      <div className="space-y-1 border-t px-4 py-2 text-xs text-soft empty:hidden">
        {estimateNote(total) && (
          <p>
            {estimateNote(total)}{" "}
            <Link href="/observability/prices" className="link hover:text-ink">
              See prices
            </Link>
          </p>
        )}
        {caveats(total) && <p className="first-letter:uppercase">{caveats(total)}.</p>}
        {unread && <p className="text-warn">{unreadNote(unread)}</p>}
      </div>
    </>
  );
}
