import { Plus, X } from "lucide-react";
import { useHarnesses } from "../api/queries";
import type { Form } from "../lib/form";
import { Button, FormField, Select } from "../ui";
import { type Draft, type Member, newMember } from "./draft";

export const memberFields = ({ members }: Draft) => members.map((_, i) => `members[${i}]`);

/** A team's members, each with an agent, and a harness and a name if need be. */
export function Members({ form, agents }: { form: Form<Draft>; agents: readonly string[] }) {
  const { members } = form.values;
  const harnesses = useHarnesses();
  return (
    <div className="space-y-2">
      {members.map((member, i) => {
        const change = (changes: Partial<Member>) => form.set({ members: members.with(i, { ...member, ...changes }) });
        const label = `Member ${i + 1}`;
        return (
          <FormField key={i} error={form.error} name={`members[${i}]`} label={label}>
            {(control) => (
              <div className="flex max-w-3xl gap-1">
                <div className="grid min-w-0 flex-1 grid-cols-2 gap-2 sm:grid-cols-3">
                  <Select {...control} options={agents} value={member.agent} onChange={(agent) => change({ agent })} />
                  <Select
                    aria-label={`Harness of member ${i + 1}`}
                    className="control"
                    unset="Its harness"
                    options={harnesses}
                    value={member.harness}
                    onChange={(harness) => change({ harness })}
                  />
                  <input
                    aria-label={`Name of member ${i + 1}`}
                    className="control max-sm:col-span-2"
                    placeholder="A name, if you like"
                    spellCheck={false}
                    value={member.name}
                    onChange={(event) => change({ name: event.target.value })}
                  />
                </div>
                <Button
                  variant="ghost"
                  icon={X}
                  className="self-start"
                  aria-label={`Remove member ${i + 1}`}
                  disabled={members.length === 1}
                  onClick={() => form.set({ members: members.toSpliced(i, 1) })}
                />
              </div>
            )}
          </FormField>
        );
      })}
      <Button variant="ghost" icon={Plus} harmless onClick={() => form.set({ members: [...members, newMember] })}>
        Another member
      </Button>
    </div>
  );
}
