import { Route, Switch } from "wouter";
import { AgentPage } from "./AgentPage";
import { AgentList } from "./list/AgentList";
import { ObservedPage } from "./ObservedPage";

export default function AgentsPages() {
  return (
    <Switch>
      <Route path="/agents/-/:harness">{({ harness }) => <ObservedPage harness={harness} />}</Route>
      <Route<{ name: string; tab?: string; run?: string }> path="/agents/:name/:tab?/:run?">
        {({ name, tab, run }) => <AgentPage key={name} name={name} tab={tab} run={run} />}
      </Route>
      <Route component={AgentList} />
    </Switch>
  );
}
