import { Button } from "../../../ui";
import type { Draft } from "./useDraft";
import { type FieldName, labels, type Value } from "./values";

function describe(value: Value): string {
  if (typeof value === "boolean") return value ? "on" : "off";
  return (Array.isArray(value) ? value.join(", ") : value) || "(not set)";
}

/** Says that the file has changed under an edit, and lets the user choose between the two. */
export function Conflict({ draft, field }: { draft: Draft; field: FieldName }) {
  return (
    <div role="alert" className="space-y-2 rounded-lg border border-amber/35 bg-amber/8 p-3">
      <p className="text-warn">Conflict: “{labels[field]}” changed in the file while you edited it. The file now says:</p>
      <p className="line-clamp-6 font-mono text-xs whitespace-pre-wrap text-soft wrap-anywhere">{describe(draft.saved[field])}</p>
      <div className="flex flex-wrap gap-2">
        <Button onClick={() => draft.keepMine(field)}>Keep mine</Button>
        <Button onClick={() => draft.takeTheirs(field)}>Use the file’s</Button>
      </div>
    </div>
  );
}
