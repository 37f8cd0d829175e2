import { Route, Switch } from "wouter";
import { AgentPage } from "./AgentPage";
import { AgentList } from "./list/AgentList";
import { ObservedPage } from "./ObservedPage";
import { useAgentName } from "./paths";

export default function AgentsPages() {
  const name = useAgentName();
  return (
    <Switch>
      <Route path="/agents/-/:harness">{({ harness }) => <ObservedPage harness={harness} />}</Route>
      <Route<{ tab?: string; run?: string }> path="/agents/:name/:tab?/:run?">
        {({ tab, run }) => <AgentPage key={name} name={name} tab={tab} run={run} />}
      </Route>
      <Route component={AgentList} />
    </Switch>
  );
}
