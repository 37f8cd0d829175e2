import { Badge } from "../../../ui";
import { type Catalog, runnableHarnesses } from "../catalog";
import type { Draft } from "../draft/useDraft";
import { isInUse } from "../draft/values";
import { AllowedAgents } from "./AllowedAgents";
import { Amount, Choice, Text, Toggle } from "./controls";

export interface GroupProps {
  draft: Draft;
  catalog: Catalog;
}

export function AgentFields({ draft, catalog: { limits, agents } }: GroupProps) {
  const others = agents.map(({ name }) => name).filter((name) => name !== draft.agent.name);
  return (
    <>
      <Text draft={draft} field="purpose" />
      <Text draft={draft} field="prompt" rows={5} />
      <div className="grid grid-cols-2 gap-x-3 gap-y-4">
        <Amount draft={draft} field="limits.max_tokens" fallback={limits.max_tokens} />
        <Amount draft={draft} field="limits.timeout" fallback={limits.timeout} />
        <Amount draft={draft} field="limits.max_total_tokens" fallback={limits.max_total_tokens} />
        <Amount draft={draft} field="limits.max_cost" fallback={limits.max_cost} />
        <Amount draft={draft} field="retries" fallback={0} />
        <Choice draft={draft} field="fallback" options={others} unset="None" />
      </div>
    </>
  );
}

export function ModelFields({ draft, catalog }: GroupProps) {
  const { harness, model } = draft.values;
  const { saved } = draft;
  // A model that was the file's goes and returns with its harness.
  const modelOn = (name: string) => (saved.harness && saved.harness !== name ? "" : saved.model);
  const chooseHarness = (name: string) => {
    draft.set("harness", name);
    if (model === modelOn(harness)) draft.set("model", modelOn(name));
  };
  const kinds = catalog.harnesses.filter(({ name }) => !harness || name === harness).flatMap(({ kinds }) => kinds);
  return (
    <>
      <Choice draft={draft} field="harness" options={runnableHarnesses(catalog)} unset="Any that is installed" onChoose={chooseHarness} />
      <Text draft={draft} field="model" placeholder="The harness's default" hint="As the harness names it, such as sonnet or openai/gpt-5.5." />
      <Choice draft={draft} field="kind" options={kinds} unset="The harness's default" hint="A process of its own, an independent session, or the child of a session that starts it." />
      {isInUse("context", draft.values) && (
        <>
          <Choice draft={draft} field="context" options={["none", "digest", "full"]} unset="Default (digest)" />
          <Choice draft={draft} field="execution" options={["foreground", "background"]} unset="Default" />
        </>
      )}
    </>
  );
}

export function ToolFields({ draft, catalog }: GroupProps) {
  const { only = [], rules = [] } = draft.agent.tools;
  const fromFile = [...only.map((tool) => `only ${tool}`), ...rules.map(({ action, tool, pattern }) => `${action} ${tool} ${pattern}`)];
  return (
    <>
      <Toggle draft={draft} field="tools.edit" hint="Write and change files." />
      <Toggle draft={draft} field="tools.shell" hint="Use a shell in its folder." />
      <Toggle draft={draft} field="tools.web" hint="Search, and fetch pages." />
      <Toggle draft={draft} field="worktree" hint="Work in a git worktree and on a branch of its own." />
      <Choice
        draft={draft}
        field="permissions"
        options={["ask", "edits", "allow", "deny"]}
        unset={`Default (${catalog.permissions})`}
        hint="For an edit or a command that no rule decides. With edits, those in its own folder need no answer."
      />
      {fromFile.length > 0 && (
        <div className="space-y-1.5">
          <p className="text-xs font-medium text-soft">Rules from its agent file</p>
          <div className="flex flex-wrap gap-1.5">
            {fromFile.map((rule, i) => (
              <Badge key={i} title={rule} className="max-w-full font-mono">
                <span className="truncate">{rule}</span>
              </Badge>
            ))}
          </div>
        </div>
      )}
    </>
  );
}

export function RecursionFields({ draft, catalog }: GroupProps) {
  return (
    <>
      <Toggle draft={draft} field="recursion.enabled" hint="Lets this agent start other agents. Those cannot start more." />
      <fieldset hidden={!draft.values["recursion.enabled"]} className="min-w-0 animate-appear space-y-4 border-t pt-4">
        <div className="grid grid-cols-2 gap-x-3 gap-y-4 @2xl:grid-cols-4">
          <Choice draft={draft} field="recursion.mode" options={["tasks", "teams", "both"]} />
          <Amount draft={draft} field="recursion.max_workers" fallback={catalog.limits.max_workers} />
          <Amount draft={draft} field="recursion.max_tokens" fallback={catalog.limits.max_tokens} />
          <Amount draft={draft} field="recursion.timeout" fallback={catalog.limits.timeout} />
        </div>
        <AllowedAgents draft={draft} agents={catalog.agents} />
      </fieldset>
    </>
  );
}
