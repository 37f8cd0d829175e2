import { Card, Section } from "../../../ui";
import type { Agent, Catalog } from "../catalog";
import { DraftForm } from "../draft/DraftForm";
import { useDraft } from "../draft/useDraft";
import { RecursionFields } from "../fields/groups";
import { Executions } from "./Executions";

export function TeamTab({ agent, catalog }: { agent: Agent; catalog: Catalog }) {
  const draft = useDraft(agent);
  return (
    <div className="space-y-8">
      <Card>
        <DraftForm draft={draft}>
          <RecursionFields draft={draft} catalog={catalog} />
        </DraftForm>
      </Card>
      <Section title="Recent executions">
        <Executions agent={agent} />
      </Section>
    </div>
  );
}
