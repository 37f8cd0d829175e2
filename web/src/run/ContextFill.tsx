import type { Run } from "../api/types";
import { useNow } from "../lib/hooks";
import { ago } from "../lib/time";
import { levelColors } from "../ui";
import { briefFill, compaction, fillInTokens, percentFull } from "./context";

/** How full a run's context is and, after an arrow, how long ago it was compacted. */
export function ContextFill({ run: { context }, isLabelled = false }: { run: Run; isLabelled?: boolean }) {
  const now = useNow(Boolean(context?.compacted_at), 30_000);
  const fill = briefFill(context);
  if (!fill && !context?.compacted_at) return null;
  return (
    <>
      <span title={fillInTokens(context)} className="figure text-muted">
        <span className={isLabelled ? "font-sans" : "sr-only"}>context </span>
        <span className={levelColors(percentFull(context)).text}>{fill || "?"}</span>
      </span>
      {context?.compacted_at && (
        <span role="img" aria-label={compaction(context, now)} title={compaction(context, now)} className="text-xs whitespace-nowrap text-muted">
          ↓ {ago(now - Date.parse(context.compacted_at))}
        </span>
      )}
    </>
  );
}
