import { useParam } from "../../../lib/url";
import { Card } from "../../../ui";
import type { Agent, Catalog } from "../catalog";
import { useDraft } from "../draft/useDraft";
import { Canvas } from "./Canvas";
import { partsOf } from "./graph";
import { PartPanel } from "./PartPanel";
import { StartRun } from "./StartRun";
import { SubagentNote } from "./SubagentNote";

export default function BuilderTab({ agent, catalog }: { agent: Agent; catalog: Catalog }) {
  const draft = useDraft(agent);
  const [chosen, choose] = useParam("node");
  const parts = partsOf(agent.name, draft.values, catalog);
  const part = parts.find(({ id }) => id === chosen);
  return (
    <div className="space-y-3">
      <Card className="relative flex h-[max(28rem,calc(100dvh-30rem))]">
        <div className="min-w-0 flex-1 bg-well">
          <Canvas parts={parts} chosen={chosen} onChoose={choose} />
        </div>
        {part && <PartPanel key={part.id} part={part} agent={agent} catalog={catalog} onClose={() => choose("")} />}
      </Card>
      <StartRun agent={agent.name} catalog={catalog} isUnsaved={draft.changed.length > 0} />
      {agent.kind === "subagent" && <SubagentNote />}
    </div>
  );
}
