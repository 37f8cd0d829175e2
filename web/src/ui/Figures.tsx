import type { ReactNode } from "react";
import type { Run, Usage } from "../api/types";
import { useRunTime } from "../host/queries";
import { breakdown, caveats, cost, estimateNote, tokens } from "../lib/figures";
import { elapsed } from "../lib/runs";
import { formatDuration } from "../lib/time";

interface FigureProps {
  usage: Usage;
  mayLackHistory?: boolean;
}

export function Tokens({ usage, mayLackHistory }: FigureProps) {
  return <span title={[breakdown(usage), caveats(usage)].join("\n").trim()}>{tokens(usage, mayLackHistory)}</span>;
}

export function Cost({ usage, mayLackHistory }: FigureProps) {
  return <span title={[estimateNote(usage), caveats(usage)].join("\n").trim() || undefined}>{cost(usage, mayLackHistory)}</span>;
}

export function UsageFigures({ usage }: { usage: Usage }) {
  return (
    <span className="figure text-soft">
      <Tokens usage={usage} /> tokens · <Cost usage={usage} />
    </span>
  );
}

/** A run's duration, ticking while it lasts. */
export function Elapsed({ run }: { run: Run }) {
  const ms = elapsed(run, useRunTime(run, !run.ended_at));
  return <span>{ms === undefined ? "–" : formatDuration(ms)}</span>;
}

/** A large figure under its label. */
export function Stat({ label, note, children }: { label: string; note?: ReactNode; children: ReactNode }) {
  return (
    <div role="group" aria-label={label} className="min-w-0 px-4 py-3.5">
      <div className="text-xs text-muted">{label}</div>
      <div className="mt-1 truncate font-mono text-xl tracking-tight tabular-nums">{children}</div>
      {note && <div className="mt-0.5 text-xs text-muted">{note}</div>}
    </div>
  );
}
