import { useMemo } from "react";
import { useTree } from "../api/queries";
import type { Run } from "../api/types";
import { statusSummary } from "../lib/runs";
import { Accordion, Card, Loaded } from "../ui";
import { RunList } from "./RunList";

/** The descendants of a run. */
export function SubTasks({ id, hrefOf }: { id: string; hrefOf: (run: Run) => string }) {
  const tree = useTree(id);
  const below = useMemo(() => tree.data?.slice(1) ?? [], [tree.data]);
  const summary = (
    <>
      <span className="font-medium">Sub-tasks</span>
      <span className="text-muted">{statusSummary(below)}</span>
    </>
  );
  return (
    <Card>
      <Accordion id="sub-tasks" defaultOpen summary={summary}>
        <Loaded query={tree}>{() => <RunList label="Sub-tasks" runs={below} hrefOf={hrefOf} />}</Loaded>
      </Accordion>
    </Card>
  );
}
