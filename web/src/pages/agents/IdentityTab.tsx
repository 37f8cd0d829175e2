import { FileCode } from "lucide-react";
import { useParam } from "../../lib/url";
import { Card } from "../../ui";
import { type Agent, isBuiltIn } from "./catalog";
import { DraftForm } from "./draft/DraftForm";
import { useDraft } from "./draft/useDraft";
import { Text } from "./fields/controls";
import { References, useReferences } from "./References";

export function IdentityTab({ agent }: { agent: Agent }) {
  const draft = useDraft(agent);
  const [was] = useParam("was");
  const references = useReferences(agent.name, draft.changed.includes("name"));
  const leftBehind = useReferences(was, was !== "");
  return (
    <div className="grid items-start gap-4 lg:grid-cols-[minmax(0,1fr)_18rem]">
      <Card>
        <DraftForm draft={draft}>
          <Text
            draft={draft}
            field="name"
            disabled={agent.overrides}
            hint={agent.overrides ? "This agent is defined outside covey.json, so it keeps its name." : "Past runs stay under the name that they had."}
          />
          <References query={references} renames>
            These settings use “{agent.name}”. Saving gives them the new name too.
          </References>
          <References query={leftBehind}>covey could not change these settings, so they still use “{was}”.</References>
          <Text draft={draft} field="purpose" placeholder="Finds defects in code and ranks them." />
          <Text draft={draft} field="when" rows={3} hint="Agents that delegate read this and the purpose when they choose." />
          <Text draft={draft} field="prompt" rows={10} hint="Added to the harness's own system prompt." />
        </DraftForm>
      </Card>
      <Card className="p-4">
        <dl className="space-y-4">
          <Source label="Defined in" path={isBuiltIn(agent) ? "covey (built in)" : agent.source} />
          {agent.file !== agent.source && <Source label="Edits are saved as an override in" path={agent.file} />}
        </dl>
      </Card>
    </div>
  );
}

function Source({ label, path }: { label: string; path: string }) {
  return (
    <div className="space-y-1.5">
      <dt className="text-xs font-medium text-soft">{label}</dt>
      <dd className="flex gap-2 font-mono text-xs wrap-anywhere">
        <FileCode size={14} className="mt-px shrink-0 text-muted" />
        <span className="min-w-0">
          {path.split(/(?<=\/)/).map((part, i) => (
            <span key={i} className="inline-block">
              {part}
            </span>
          ))}
        </span>
      </dd>
    </div>
  );
}
