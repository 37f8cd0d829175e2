import { ListPlus, Plus, X } from "lucide-react";
import { useState } from "react";
import { cx } from "../lib/cx";
import type { Form } from "../lib/form";
import { Button, FormField } from "../ui";
import { type Draft, offeredTerms, type Target } from "./draft";
import { isBestOf } from "./terms";

/** The request's field for each text that is asked for. */
export const taskFields = ({ kind }: Target, { tasks }: Draft) => (kind === "batch" ? tasks.map((_, i) => `tasks[${i}]`) : [kind === "team" ? "goal" : "task"]);

const lines = (text: string) => text.split("\n").filter((line) => line.trim());

/** A batch's tasks, a workflow's one, or a team's goal. */
export function Tasks({ form, target, autoFocus = false }: { form: Form<Draft>; target: Target; autoFocus?: boolean }) {
  const { tasks } = form.values;
  const [focused, setFocused] = useState(autoFocus ? 0 : -1);
  const fields = taskFields(target, form.values);
  const isSeveral = fields.length > 1;
  const label = target.kind === "team" ? "Goal" : "Task";
  // A best-of run has one task.
  const takesMore = target.kind === "batch" && !isBestOf(form.values, offeredTerms(target, form.values));
  const split = isSeveral ? [] : lines(tasks[0] ?? "");
  const add = () => {
    setFocused(tasks.length);
    form.set({ tasks: [...tasks, ""] });
  };
  return (
    <div className="space-y-2">
      {fields.map((name, i) => (
        <div key={i} className="flex items-start gap-1">
          <div className="min-w-0 flex-1">
            <FormField error={form.error} name={name} label={isSeveral ? `Task ${i + 1}` : label}>
              {(control) => (
                <textarea
                  {...control}
                  autoFocus={i === focused}
                  placeholder={target.kind === "batch" ? `Give ${target.name} a task…` : `What is the ${target.kind} to do?`}
                  value={tasks[i]}
                  onChange={(event) => form.set({ tasks: tasks.with(i, event.target.value) })}
                  className={cx(control.className, "field-sizing-content max-h-60 resize-none", !isSeveral && "min-h-14")}
                />
              )}
            </FormField>
          </div>
          {isSeveral && <Button variant="ghost" icon={X} className="mt-5.5" aria-label={`Remove task ${i + 1}`} onClick={() => form.set({ tasks: tasks.toSpliced(i, 1) })} />}
        </div>
      ))}
      {takesMore && (
        <div className="flex flex-wrap gap-1">
          <Button variant="ghost" icon={Plus} harmless onClick={add}>
            Another task
          </Button>
          {split.length > 1 && (
            <Button variant="ghost" icon={ListPlus} onClick={() => form.set({ tasks: split })}>
              A task for each line
            </Button>
          )}
        </div>
      )}
    </div>
  );
}
