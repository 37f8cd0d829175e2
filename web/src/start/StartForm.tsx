import { Play } from "lucide-react";
import type { ReactNode } from "react";
import type { Schemas } from "../api/types";
import { type Form, useForm } from "../lib/form";
import { unsent } from "../lib/unsent";
import { Button, FormError } from "../ui";
import { defaultsOf } from "./defaults";
import { blankDraft, type Draft, offeredTerms, start, type Started, type Target } from "./draft";
import { memberFields, Members } from "./Members";
import { taskFields, Tasks } from "./Tasks";
import { OptionsButton, TermGroups, useDisclosure } from "./TermFields";

interface Props {
  /** Names the form. What is typed is kept under it. */
  subject: string;
  target: Target;
  /** Undefined while it loads. */
  catalog: Schemas["Catalog"] | undefined;
  /** The controls that choose the target, if it is not fixed, and the fields of the request whose errors they show. */
  chooser?: { fields: readonly string[]; render: (form: Form<Draft>) => ReactNode };
  /** Stands beside the button. */
  note?: ReactNode;
  autoFocus?: boolean;
  onStarted: (started: Started) => void;
}

/** Starts a batch, a workflow or a team. */
export function StartForm({ subject, target, catalog, chooser, note, autoFocus, onStarted }: Props) {
  const { kind } = target;
  const key = `start\n${subject}`;
  const send = async (draft: Draft) => {
    const started = await start(target, draft);
    // Further tasks were typed for a batch, and wait for one.
    if (kind !== "batch" && draft.tasks.length > 1) unsent.set(key, blankDraft, { ...blankDraft, tasks: draft.tasks.slice(1) });
    return started;
  };
  const form = useForm(key, blankDraft, send, onStarted);
  const offered = offeredTerms(target, form.values);
  const [showsOptions, toggleOptions] = useDisclosure({ form, offered });
  const tasks = taskFields(target, form.values);
  const hasTask = form.values.tasks.slice(0, tasks.length).some((task) => task.trim());
  // A checkbox has no room for an error.
  const fields = [...tasks, ...memberFields(form.values), ...(chooser?.fields ?? []), ...offered.filter((name) => name !== "worktree")];
  return (
    <form
      aria-label="Start"
      className="space-y-4 rounded-xl border bg-card p-4"
      onSubmit={(event) => {
        event.preventDefault();
        if (hasTask) form.submit();
      }}
      onKeyDown={(event) => {
        if (event.key !== "Enter" || !(event.metaKey || event.ctrlKey)) return;
        event.preventDefault();
        event.currentTarget.requestSubmit();
      }}
    >
      <Tasks form={form} target={target} autoFocus={autoFocus} />
      {chooser?.render(form)}
      {kind === "team" && <Members form={form} agents={catalog?.agents.map(({ name }) => name) ?? []} />}
      {showsOptions && <TermGroups form={form} offered={offered} defaults={catalog && defaultsOf(target, catalog)} />}
      <FormError error={form.error} fields={fields} />
      <div className="flex flex-wrap items-center justify-end gap-2">
        <p className="min-w-0 flex-1 basis-40 text-xs text-muted wrap-anywhere empty:hidden">{note}</p>
        <OptionsButton form={form} offered={offered} isOpen={showsOptions} onClick={toggleOptions} />
        <Button type="submit" variant={hasTask ? "primary" : "secondary"} icon={Play} disabled={!hasTask} busy={form.isPending}>
          Start {kind !== "batch" ? kind : tasks.length > 1 ? `${tasks.length} tasks` : "run"}
        </Button>
      </div>
    </form>
  );
}
