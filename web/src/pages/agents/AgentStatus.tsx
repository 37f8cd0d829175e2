import { GitFork } from "lucide-react";
import { Badge, StatusChip } from "../../ui";
import type { Stats } from "./catalog";

/** The status of an agent's most urgent run, and the fork badge if it may delegate. */
export function AgentStatus({ stats, recursion = false }: { stats: Stats; recursion?: boolean }) {
  return (
    <span className="inline-flex shrink-0 items-center gap-2">
      <StatusChip status={stats.status ?? "idle"} />
      {recursion && (
        <Badge tone="accent" role="img" aria-label="Recursion is on" title="Recursion is on: it may start other agents">
          <GitFork size={12} />
        </Badge>
      )}
    </span>
  );
}

/** The share of completed runs among those that completed or failed. It rounds down, so that 100% means no failure. */
export function successRate({ completed, failed }: Stats): string {
  return completed + failed === 0 ? "–" : `${Math.floor((100 * completed) / (completed + failed))}%`;
}
