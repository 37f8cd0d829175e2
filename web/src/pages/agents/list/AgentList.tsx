import { Plus } from "lucide-react";
import { useParam } from "../../../lib/url";
import { Badge, Button, Card, Empty, Loaded, PageHeader, Section } from "../../../ui";
import { AgentStatus } from "../AgentStatus";
import { type Catalog, isBuiltIn, observedName, splitDescription, useCatalog } from "../catalog";
import { DeleteAgent } from "../DeleteAgent";
import { usePaths } from "../paths";
import { Warnings } from "../Warnings";
import { AgentCard } from "./AgentCard";
import { CreateAgent } from "./CreateAgent";
import { ProjectSwitcher } from "./ProjectSwitcher";

export function AgentList() {
  const query = useCatalog();
  const [dialog, setDialog] = useParam("dialog");
  return (
    <>
      <PageHeader
        title="Agents"
        actions={
          <>
            <ProjectSwitcher />
            <Button variant="primary" icon={Plus} aria-haspopup="dialog" data-command="Create an agent" disabled={!query.data} onClick={() => setDialog("new")}>
              New agent
            </Button>
          </>
        }
      />
      <Loaded query={query}>{(catalog) => <Cards catalog={catalog} />}</Loaded>
      {dialog === "new" && query.data && <CreateAgent catalog={query.data} onClose={() => setDialog("")} />}
    </>
  );
}

const grid = "grid gap-3 grid-cols-[repeat(auto-fill,minmax(min(19rem,100%),1fr))]";

function Cards({ catalog }: { catalog: Catalog }) {
  const paths = usePaths();
  return (
    <div className="space-y-8">
      <Warnings warnings={catalog.warnings} />
      <Section title="Run by covey">
        <div className={grid}>
          {catalog.agents.map((agent) => (
            <AgentCard
              key={agent.name}
              name={agent.name}
              href={paths.agent(agent.name)}
              purpose={splitDescription(agent.description).purpose}
              stats={agent.stats}
              status={<AgentStatus stats={agent.stats} recursion={agent.recursion.enabled} />}
              action={<DeleteAgent agent={agent} compact />}
            >
              <Badge>{agent.harness || "any harness"}</Badge>
              <Badge className="max-w-48">
                <span className="truncate">{agent.model || "default model"}</span>
              </Badge>
              {isBuiltIn(agent) && <Badge>built in</Badge>}
              {agent.warnings && <Badge tone="warn">warning</Badge>}
            </AgentCard>
          ))}
        </div>
      </Section>
      <Section title="Watched">
        {catalog.observed.length === 0 && (
          <Card>
            <Empty title="No sessions yet" command="claude">
              Your coding agents&apos; sessions appear here, with their own subagents.
            </Empty>
          </Card>
        )}
        <div className={grid}>
          {catalog.observed.map((observed) => (
            <AgentCard
              key={paths.observed(observed)}
              name={observedName(observed)}
              href={paths.observed(observed)}
              purpose={observed.origin === "session" ? "Conversations that a person started." : "Subagents that the harness started by itself."}
              stats={observed.stats}
              status={<AgentStatus stats={observed.stats} />}
            >
              <Badge>{observed.harness}</Badge>
              <Badge>read-only</Badge>
            </AgentCard>
          ))}
        </div>
      </Section>
    </div>
  );
}
