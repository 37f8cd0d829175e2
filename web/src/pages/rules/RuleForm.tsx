import type { Rule } from "../../api/types";
import { useForm } from "../../lib/form";
import { Button, Field, FormError, FormField, Select } from "../../ui";
import { editRules, formKey } from "./edit";
import { ToolField } from "./ToolField";
import { tools } from "./tools";

const blank: Rule = { tool: "shell", match: "", decision: "allow" };

/** Adds a rule, or else changes the one that it is given. */
export function RuleForm({ rule, onClose }: { rule?: Rule; onClose: () => void }) {
  const save = async ({ match, message = "", ...rest }: Rule) => {
    await editRules({ add: { ...rest, match: match.trim(), message: rest.decision === "deny" ? message.trim() : "" }, remove: rule });
    onClose();
  };
  const { values, set, error, submit, isPending, discard } = useForm(formKey(rule), rule ?? blank, save);
  const cancel = () => {
    discard();
    onClose();
  };
  return (
    <form
      aria-label={rule ? "Change the rule" : "New rule"}
      className="space-y-3 p-4"
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
    >
      <div className="grid gap-3 sm:grid-cols-[7rem_7rem_1fr]">
        <Field label="Decision">
          {(control) => <Select {...control} options={["allow", "deny"]} value={values.decision} onChange={(decision) => set({ decision: decision as Rule["decision"] })} />}
        </Field>
        <ToolField value={values.tool} onChange={(tool) => set({ tool })} />
        <FormField error={error} name="match" label="Match" hint={tools[values.tool].hint}>
          {(control) => (
            <input
              {...control}
              autoFocus
              spellCheck={false}
              placeholder={tools[values.tool].pattern}
              value={values.match}
              onChange={(event) => set({ match: event.target.value })}
            />
          )}
        </FormField>
      </div>
      {values.decision === "deny" && (
        <Field label="Message" hint="What the model is told, such as what to do instead.">
          {(control) => <input {...control} value={values.message ?? ""} onChange={(event) => set({ message: event.target.value })} />}
        </Field>
      )}
      <label className="flex w-fit items-center gap-2">
        <input type="checkbox" className="accent-accent" checked={values.watched ?? false} onChange={(event) => set({ watched: event.target.checked })} />
        Also for the sessions that I start myself
      </label>
      <FormError error={error} fields={["match"]} />
      <div className="flex gap-2">
        <Button type="submit" variant="primary" busy={isPending}>
          Save
        </Button>
        <Button variant="ghost" onClick={cancel}>
          Cancel
        </Button>
      </div>
    </form>
  );
}
