import { Link } from "wouter";
import { Button, ErrorNote } from "../../../ui";
import { usePaths } from "../paths";
import type { Draft } from "./useDraft";
import { type FieldName, labels } from "./values";

/** The tab that has a field and, in the Builder, its node. */
function placeOf(field: FieldName): [tab: string, node?: string] {
  if (/^(name|purpose|when|prompt)$/.test(field)) return ["identity"];
  if (field.startsWith("recursion.")) return ["team"];
  if (/^(limits\.|retries|fallback)/.test(field)) return ["builder", "agent"];
  return ["builder", /^(tools\.|worktree|permissions)/.test(field) ? "tools" : "model"];
}

/** Why a save failed, unless a control in this form says so itself. */
export function SaveError({ draft }: { draft: Draft }) {
  const paths = usePaths();
  const field = draft.changed.find(draft.errorOf);
  if (!field) return <ErrorNote error={draft.saving.error} />;
  const [tab, node] = placeOf(field);
  return (
    <div role="alert" className="space-y-2 group-has-[[aria-invalid=true]]/draft:hidden">
      <p className="text-bad wrap-anywhere">
        <Link href={paths.field(draft.agent.name, tab, node)} className="underline underline-offset-2">
          {labels[field]}
        </Link>{" "}
        is “{String(draft.values[field])}”. {draft.errorOf(field)}
      </p>
      <Button onClick={() => draft.takeTheirs(field)}>Discard that change</Button>
    </div>
  );
}
