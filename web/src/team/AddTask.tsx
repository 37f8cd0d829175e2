import { Plus } from "lucide-react";
import { useState } from "react";
import { api, unwrap } from "../api/client";
import type { Team } from "../api/types";
import { useForm } from "../lib/form";
import { hasEnded } from "../lib/runs";
import { Button, FormError, FormField, Modal, Select } from "../ui";

const blank = { subject: "", description: "", owner: "", blocked_by: [] as string[] };

export function AddTask({ team }: { team: Team }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button icon={Plus} aria-haspopup="dialog" data-command={`Add a task to the board of ${team.name}`} onClick={() => setOpen(true)}>
        Add a task
      </Button>
      {isOpen && <TaskDialog team={team} onClose={() => setOpen(false)} />}
    </>
  );
}

function TaskDialog({ team, onClose }: { team: Team; onClose: () => void }) {
  const params = { path: { ref: team.id } };
  const { values, set, error, submit, isPending } = useForm(`task\n${team.id}`, blank, (body) => unwrap(api.POST("/api/v1/teams/{ref}/tasks", { params, body })), onClose);
  const owners = team.members.filter(({ status }) => !hasEnded(status)).map(({ name }) => name);
  const open = team.tasks.filter(({ status }) => status !== "completed");
  const waitFor = (id: string, waits: boolean) => set({ blocked_by: waits ? [...values.blocked_by, id] : values.blocked_by.filter((other) => other !== id) });
  return (
    <Modal
      title="New task"
      onSubmit={submit}
      onClose={onClose}
      action={
        <Button type="submit" variant="primary" busy={isPending}>
          Add to the board
        </Button>
      }
    >
      <FormField error={error} name="subject" label="Subject">
        {(control) => <input {...control} autoComplete="off" value={values.subject} onChange={(event) => set({ subject: event.target.value })} />}
      </FormField>
      <FormField error={error} name="description" label="Description" hint="All that its owner needs to know.">
        {(control) => <textarea {...control} rows={3} value={values.description} onChange={(event) => set({ description: event.target.value })} />}
      </FormField>
      <FormField error={error} name="owner" label="Owner">
        {(control) => <Select {...control} unset="Whoever is free" options={owners} value={values.owner} onChange={(owner) => set({ owner })} />}
      </FormField>
      {open.length > 0 && (
        <fieldset className="max-h-44 min-w-0 space-y-1.5 overflow-y-auto">
          <legend className="text-xs font-medium text-soft">Waits for</legend>
          {open.map(({ id, subject }) => (
            <label key={id} className="flex items-baseline gap-2 wrap-anywhere">
              <input type="checkbox" checked={values.blocked_by.includes(id)} onChange={(event) => waitFor(id, event.target.checked)} />
              <span className="figure text-muted">#{id}</span> {subject}
            </label>
          ))}
        </fieldset>
      )}
      <FormError error={error} fields={["subject", "description", "owner"]} />
    </Modal>
  );
}
