import { Gauge } from "lucide-react";
import { Link } from "wouter";
import type { RunDetail } from "../api/types";
import { labels } from "../start/terms";
import { GoOnButton } from "./GoOn";
import { hasMetDailyLimit, reachedLimits } from "./reached";

/** Names the limits that have stopped a run, and offers to raise them. */
export function LimitNote({ run }: { run: RunDetail }) {
  const reached = reachedLimits(run);
  const isDaily = hasMetDailyLimit(run);
  if (reached.length === 0 && !isDaily) return null;
  return (
    <section aria-label="Stopped by a limit" className="flex flex-wrap items-center gap-x-4 gap-y-2 rounded-xl border border-amber/35 bg-amber/8 px-4 py-3">
      <div className="min-w-0 flex-1 basis-56 space-y-0.5">
        <p className="flex items-center gap-2 font-medium text-warn">
          <Gauge size={14} /> Stopped by a limit
        </p>
        {reached.map(({ term, figures }) => (
          <p key={term}>
            {labels[term]}: <span className="figure">{figures}</span>
          </p>
        ))}
        {isDaily && (
          <p>
            Dollars a day. Raise that on the{" "}
            <Link href="/guard" className="link">
              Guard page
            </Link>
            , and then go on.
          </p>
        )}
      </div>
      {reached.length > 0 && (
        <GoOnButton run={run} variant="primary" data-command="Raise the limit and go on">
          Raise the limit…
        </GoOnButton>
      )}
    </section>
  );
}
