import { useQuery } from "@tanstack/react-query";
import { SlidersHorizontal } from "lucide-react";
import { useState } from "react";
import { api, unwrap } from "../api/client";
import { useHarnessFeatures } from "../api/queries";
import { faultyField } from "../lib/fields";
import type { Form } from "../lib/form";
import { runName, shortId } from "../lib/runs";
import { Button, type Choice, FormField, Select } from "../ui";
import { checkTerms, isBestOf, isOverruled, labels, limitTerms, summarize, type Term, type Terms, type TextTerm } from "./terms";

interface TermsProps {
  form: Form<Terms>;
  offered: readonly Term[];
  /** What holds where a field is empty, as far as that is known. */
  defaults?: Partial<Record<TextTerm, string>>;
}

const groups: Record<string, readonly Term[]> = {
  Workers: ["harness", "model", "permissions", "on_quota", "pause", "retries", "kind", "parent"],
  "Their work": ["worktree", ...checkTerms, "best_of"],
  Limits: limitTerms,
};

const choices: Partial<Record<Term, readonly Choice[]>> = {
  permissions: [
    { value: "ask", label: "Ask me" },
    { value: "edits", label: "Allow edits" },
    { value: "allow", label: "Allow all" },
    { value: "deny", label: "Deny all" },
  ],
  on_quota: [
    { value: "fail", label: "Fail" },
    { value: "wait", label: "Wait for its reset" },
  ],
  pause: [
    { value: "always", label: "After every step" },
    { value: "on_error", label: "After a failed step" },
    { value: "never", label: "Never" },
  ],
  kind: ["server", "agent", "subagent"],
};

const hints: Partial<Record<Term, string>> = {
  permissions: "Where no rule decides.",
  retries: "After a fault that may pass.",
  check: "A command that must succeed.",
  best_of: "Candidates to compare.",
  "limits.max_tokens": "Without cache reads.",
};

/** A best-of run takes a list of each. */
const lists: Partial<Record<Term, { label: string; hint: string }>> = {
  harness: { label: "Harnesses", hint: "With commas: claude, codex" },
  model: { label: "Models", hint: "With commas. One for each harness, if there are several." },
};

/** Whether the fields of some terms are in view. An error about one of them brings them there. */
export function useDisclosure({ form, offered }: TermsProps): [boolean, () => void] {
  const [isOpen, setOpen] = useState(false);
  if (!isOpen && offered.some((name) => name === faultyField(form.error))) setOpen(true);
  return [isOpen, () => setOpen(!isOpen)];
}

export function OptionsButton({ form, offered, isOpen, onClick }: TermsProps & { isOpen: boolean; onClick: () => void }) {
  return (
    <Button variant="ghost" icon={SlidersHorizontal} aria-expanded={isOpen} onClick={onClick}>
      <span className="truncate">{["Options", summarize(form.values, offered)].filter(Boolean).join(": ")}</span>
    </Button>
  );
}

/** The fields of the offered terms, under headings. */
export function TermGroups(props: TermsProps) {
  return Object.entries(groups).map(([title, all]) => {
    const names = all.filter((name) => props.offered.includes(name));
    return (
      names.length > 0 && (
        <fieldset key={title} className="min-w-0 border-t pt-2.5">
          <legend className="pr-2 text-xs text-muted">{title}</legend>
          <TermFields {...props} names={names} />
        </fieldset>
      )
    );
  });
}

/** The fields of those of the offered terms that `names` lists, or of all. */
export function TermFields({ names, ...props }: TermsProps & { names?: readonly Term[] }) {
  const shown = names ?? props.offered;
  const switches = shown.filter((name) => name === "worktree" || name === "unchecked");
  const others = shown.filter((name) => name !== "worktree" && name !== "unchecked");
  return (
    <div className="@container space-y-3">
      <div className="flex flex-wrap gap-x-6 gap-y-2 empty:hidden">
        {switches.map((name) => (
          <Switch key={name} name={name} {...props} />
        ))}
      </div>
      <div className="grid grid-cols-2 gap-3 @2xl:grid-cols-5">
        {others.map((name) => (
          <div key={name} className={name === "check" || name === "parent" ? "col-span-2" : undefined}>
            {name === "parent" ? <Parent {...props} /> : <TermField name={name} {...props} />}
          </div>
        ))}
      </div>
    </div>
  );
}

function Switch({ name, form: { values, set }, offered }: TermsProps & { name: Exclude<Term, TextTerm> }) {
  const isForced = isOverruled(name, values, offered);
  return (
    <label className="flex items-center gap-2">
      <input type="checkbox" checked={values[name] || isForced} disabled={isForced} onChange={(event) => set({ [name]: event.target.checked })} />
      {labels[name]}
    </label>
  );
}

const usageLimits: readonly TextTerm[] = ["limits.max_tokens", "limits.max_total_tokens", "limits.max_cost"];

function TermField({ name, form: { values, set, error }, offered, defaults }: TermsProps & { name: TextTerm }) {
  const harnesses = useHarnessFeatures();
  const list = isBestOf(values, offered) ? lists[name] : undefined;
  const options = name === "harness" && !list ? harnesses.map((harness) => harness.name) : choices[name];
  const chosen = harnesses.find((harness) => harness.name === (values.harness || defaults?.harness));
  const fallback = usageLimits.includes(name) && chosen?.token_limits === false ? "Not enforced" : defaults?.[name];
  return (
    <FormField error={error} name={name} label={list?.label ?? labels[name]} hint={list?.hint ?? hints[name]}>
      {(control) =>
        options ? (
          <Select {...control} unset={fallback ? `Default (${fallback})` : "Default"} options={options} value={values[name]} onChange={(value) => set({ [name]: value })} />
        ) : (
          <input
            {...control}
            spellCheck={false}
            autoComplete="off"
            placeholder={fallback || "Default"}
            disabled={isOverruled(name, values, offered)}
            value={values[name]}
            onChange={(event) => set({ [name]: event.target.value })}
          />
        )
      }
    </FormField>
  );
}

const liveSessions = { origin: "session", brief: true } as const;

function Parent({ form: { values, set, error } }: TermsProps) {
  const sessions = useQuery({ queryKey: ["parents"], queryFn: () => unwrap(api.GET("/api/v1/runs", { params: { query: liveSessions } })) });
  const options = sessions.data?.map((run) => ({ value: run.id, label: `${runName(run)} (${run.harness}, ${shortId(run.id)})` })) ?? [];
  return (
    <FormField error={error} name="parent" label={labels.parent} hint="A live session to work under, which a subagent needs.">
      {(control) => <Select {...control} unset="None" options={options} value={values.parent} onChange={(parent) => set({ parent })} />}
    </FormField>
  );
}
