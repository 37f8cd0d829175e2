import type { RunDetail } from "../../api/types";
import { useRunTime } from "../../host/queries";
import { compact, cost, countedTokens, dollars, spent, tokens } from "../../lib/figures";
import { elapsed, isFleetTask, isWorker } from "../../lib/runs";
import { formatDuration, parseDuration } from "../../lib/time";
import { GoOnButton } from "../../run/GoOn";
import { canResume } from "../../run/reached";
import { Card, LimitMeter, type LimitUsage, Section } from "../../ui";

/** How much a run has used of each limit that binds it. */
function limitUsages(run: RunDetail, now: number): LimitUsage[] {
  const root = run.ancestors.find((each) => each.limits) ?? run;
  const own = isWorker(run) ? run.limits : undefined;
  const atWork = run.children.filter((child) => child.status === "running" || child.status === "blocked").length;
  return [
    { label: "Tokens", used: countedTokens(run.usage), usedText: tokens(run.usage), limit: own?.max_tokens, format: compact },
    { label: "Time", used: elapsed(run, now) ?? 0, limit: parseDuration(own?.timeout ?? ""), format: formatDuration },
    { label: "Workers at once", used: atWork, limit: run.children.length > 0 ? run.limits?.max_workers : 0, format: String, isSoft: true },
    { label: "Tokens of the tree", used: countedTokens(root.tree_usage), usedText: tokens(root.tree_usage), limit: root.limits?.max_total_tokens, format: compact },
    { label: "Cost of the tree", used: spent(root.tree_usage), usedText: cost(root.tree_usage), limit: root.limits?.max_cost, format: dollars },
  ];
}

export function Limits({ run }: { run: RunDetail }) {
  const limited = limitUsages(run, useRunTime(run, !run.ended_at)).filter((usage) => usage.limit);
  if (limited.length === 0) return null;
  return (
    <Section
      title="Limits"
      aside={
        isWorker(run) &&
        !isFleetTask(run) &&
        !canResume(run) && (
          <GoOnButton run={run} variant="ghost" data-command="Follow up with other limits or permissions">
            Change…
          </GoOnButton>
        )
      }
    >
      <Card className="space-y-3.5 p-4">
        {limited.map((usage) => (
          <LimitMeter key={usage.label} {...usage} />
        ))}
      </Card>
    </Section>
  );
}
