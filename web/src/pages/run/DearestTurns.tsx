import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { api, unwrap } from "../../api/client";
import type { Run, Schemas } from "../../api/types";
import { useIsReachable } from "../../host/queries";
import { plural, tokens } from "../../lib/figures";
import { stepPath } from "../../lib/runs";
import { dateTime } from "../../lib/time";
import { Card, Cost, Loaded, Section } from "../../ui";

/** The prompts that have led to the most spending. One turn alone explains nothing, so it takes no room then. */
export function DearestTurns({ run, onOpen }: { run: Run; onOpen: () => void }) {
  const isReachable = useIsReachable(run.host);
  const turns = useQuery({
    queryKey: ["turns", run.id, run.tree_usage],
    queryFn: () => unwrap(api.GET("/api/v1/runs/{ref}/turns", { params: { path: { ref: run.id }, query: { limit: 5 } } })),
    placeholderData: keepPreviousData,
    enabled: isReachable,
  });
  if (!turns.error && (turns.data?.length ?? 0) < 2) return null;
  return (
    <Section title="Dearest turns">
      <Card>
        <Loaded query={turns}>
          {(all) => (
            <ol className="divide-y">
              {all.map((turn) => (
                <li key={turn.step_id}>
                  <Link href={stepPath(run.id, turn.step_id)} onClick={onOpen} className="block px-4 py-2.5 transition-colors hover:bg-card">
                    <Turn turn={turn} />
                  </Link>
                </li>
              ))}
            </ol>
          )}
        </Loaded>
      </Card>
    </Section>
  );
}

function Turn({ turn: { prompt, step_id, time, tree_usage, subagents } }: { turn: Schemas["TurnCost"] }) {
  return (
    <>
      <span className="flex items-baseline justify-between gap-3">
        <span title={`${dateTime(time)}\n${prompt}`} className="truncate">
          {prompt || (step_id ? "(no text)" : "(before the first prompt)")}
        </span>
        <span className="figure">
          <Cost usage={tree_usage} />
        </span>
      </span>
      <span className="block text-xs text-muted">
        {tokens(tree_usage)} tokens · {plural(tree_usage.calls, "call")}
        {subagents.length > 0 && ` · ${plural(subagents.length, "sub-task")}`}
      </span>
    </>
  );
}
