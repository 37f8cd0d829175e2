import { useProjectNames, useProjects } from "../../api/projects";
import { useHarnesses } from "../../api/queries";
import type { Schemas } from "../../api/types";
import { isOnHost } from "../../host/stale";
import type { Form } from "../../lib/form";
import { useParam } from "../../lib/url";
import type { Draft, Kind, Target } from "../../start/draft";
import { Field, FormField, Select } from "../../ui";
import { type Agent, splitDescription } from "../agents/catalog";
import { Where } from "./Where";

/** What a target's name is called on the page, and in the request. */
const naming = {
  batch: { label: "Agent", field: "agent" },
  workflow: { label: "Workflow", field: "name" },
  team: { label: "Lead", field: "lead" },
};

export const chooserFields = (kind: Kind) => ["dir", "host", naming[kind].field];

interface Props {
  form: Form<Draft>;
  target: Target;
  options: readonly (Agent | Schemas["Workflow"])[];
  onChoose: (name: string) => void;
}

/** Chooses the machine, the project, and the agent, the workflow or the lead. */
export function Chooser({ form: { values, set, error }, target: { kind, name, host = "" }, options, onChoose }: Props) {
  const [project, setProject] = useParam("project");
  const [, setHost] = useParam("host");
  const projects = useProjects().data ?? [];
  const nameOf = useProjectNames();
  const harnesses = useHarnesses();
  const current = projects.find((each) => each.current)?.path ?? "";
  const chosen = options.find((option) => option.name === name);
  // These live in the URL, but their change ends the form's error too.
  const choose = (save: (value: string) => void) => (value: string) => {
    save(value);
    set({});
  };
  return (
    <div className="space-y-2">
      <div className="grid grid-cols-2 gap-3 lg:grid-cols-4">
        {kind === "batch" && <Where error={error} value={host} onChange={choose(setHost)} />}
        {isOnHost({ host }) ? (
          <FormField error={error} name="dir" label={`Folder on ${host}`}>
            {(control) => (
              <input {...control} spellCheck={false} autoCapitalize="off" placeholder="Its home" value={values.hostDir} onChange={(event) => set({ hostDir: event.target.value })} />
            )}
          </FormField>
        ) : (
          <FormField error={error} name="dir" label="Project">
            {(control) => (
              <Select {...control} options={projects.map(({ path }) => ({ value: path, label: nameOf(path) }))} value={project || current} onChange={choose(setProject)} />
            )}
          </FormField>
        )}
        <FormField error={error} name={naming[kind].field} label={naming[kind].label}>
          {(control) => <Select {...control} options={options.map((option) => option.name)} value={name} onChange={choose(onChoose)} />}
        </FormField>
        {kind === "team" && (
          <>
            <Field label="Harness of the lead">
              {(control) => <Select {...control} unset="Its harness" options={harnesses} value={values.leadHarness} onChange={(leadHarness) => set({ leadHarness })} />}
            </Field>
            <Field label="Name of the team">
              {(control) => <input {...control} placeholder="The project's" value={values.teamName} onChange={(event) => set({ teamName: event.target.value })} />}
            </Field>
          </>
        )}
      </div>
      {chosen && (
        <p className="text-xs text-muted wrap-anywhere">
          {splitDescription(chosen.description).purpose} {"steps" in chosen && `Its steps: ${chosen.steps.map(({ id }) => id).join(", ")}.`}
        </p>
      )}
    </div>
  );
}
