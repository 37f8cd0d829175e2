import { useParam } from "../../lib/url";
import { Badge, PageHeader } from "../../ui";
import { AgentStatus } from "./AgentStatus";
import { observedName, useCatalog } from "./catalog";
import { Missing } from "./Missing";
import { usePaths } from "./paths";
import { Runs } from "./Runs";

/** A harness's own sessions, or one type of its own subagents. */
export function ObservedPage({ harness }: { harness: string }) {
  const [type] = useParam("type");
  const query = useCatalog();
  const paths = usePaths();
  const observed = query.data?.observed.find((entry) => entry.harness === harness && entry.agent === type);
  if (!observed) return <Missing name={type || harness} query={query} />;

  const name = observedName(observed);
  return (
    <>
      <PageHeader title={name} crumbs={[{ label: "Agents", href: paths.list }, { label: name }]}>
        <AgentStatus stats={observed.stats} />
        <Badge>read-only</Badge>
        <span>Started in {harness}, and watched by covey.</span>
      </PageHeader>
      <Runs stats={observed.stats} query={{ harness, origin: observed.origin, agent: type || undefined }} command={harness} />
    </>
  );
}
