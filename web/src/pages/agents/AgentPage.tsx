import { lazy, Suspense } from "react";
import { Redirect } from "wouter";
import { ApiError, explain } from "../../api/client";
import { asLeft } from "../../lib/visits";
import { RunView } from "../../run/RunView";
import { Loading, PageHeader, Tabs } from "../../ui";
import { AgentStatus } from "./AgentStatus";
import { type Agent, type Catalog, runCommand, splitDescription, useCatalog } from "./catalog";
import { DeleteAgent } from "./DeleteAgent";
import { IdentityTab } from "./IdentityTab";
import { Missing } from "./Missing";
import { usePaths } from "./paths";
import { Runs } from "./Runs";
import { TeamTab } from "./team/TeamTab";
import { Warnings } from "./Warnings";

const BuilderTab = lazy(() => import("./builder/BuilderTab"));

const tabs = { builder: "Builder", runs: "Runs", identity: "Identity", team: "Team" };

/** Why the page shows an agent as it last was. */
const brokenSettings = (error: Error | null) => (error instanceof ApiError && !error.isDisconnected ? [explain(error)] : []);

export function AgentPage({ name, tab = "builder", run }: { name: string; tab?: string; run?: string }) {
  const query = useCatalog();
  const paths = usePaths();
  const agent = query.data?.agents.find((agent) => agent.name === name);

  if (!query.data || !agent) return <Missing name={name} query={query} />;
  return (
    <>
      <PageHeader title={name} crumbs={[{ label: "Agents", href: paths.list }, { label: name }]} actions={<DeleteAgent agent={agent} />}>
        <AgentStatus stats={agent.stats} recursion={agent.recursion.enabled} />
        <span className="line-clamp-2 wrap-anywhere">{splitDescription(agent.description).purpose}</span>
      </PageHeader>
      <Tabs label="Agent" tabs={Object.entries(tabs).map(([id, label]) => ({ label, href: asLeft(paths.agent(name, id), "project"), current: id === tab }))} />
      <Warnings warnings={[...brokenSettings(query.error), ...(agent.warnings ?? [])]} />
      <Suspense fallback={<Loading />}>
        {run ? (
          <RunView id={run} crumbs={[{ label: name, href: paths.agent(name, tab) }]} hrefOf={({ id }) => paths.agent(name, tab, id)} />
        ) : (
          <Tab tab={tab} agent={agent} catalog={query.data} />
        )}
      </Suspense>
    </>
  );
}

function Tab({ tab, agent, catalog }: { tab: string; agent: Agent; catalog: Catalog }) {
  const paths = usePaths();
  switch (tab) {
    case "builder":
      return <BuilderTab agent={agent} catalog={catalog} />;
    case "runs":
      return (
        <Runs
          stats={agent.stats}
          query={{ agent: agent.name, origin: "worker" }}
          hrefOf={(run) => paths.agent(agent.name, "runs", run.id)}
          command={runCommand(agent.name)}
        />
      );
    case "identity":
      return <IdentityTab agent={agent} />;
    case "team":
      return <TeamTab agent={agent} catalog={catalog} />;
    default:
      return <Redirect to={paths.agent(agent.name)} replace />;
  }
}
