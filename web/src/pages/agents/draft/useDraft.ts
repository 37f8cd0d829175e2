import { useEffect } from "react";
import { useLocation } from "wouter";
import { api, queryClient, unwrap } from "../../../api/client";
import { useAction } from "../../../api/queries";
import { fieldError } from "../../../lib/fields";
import { type Agent, type Catalog, catalogKey, useProject } from "../catalog";
import { usePaths } from "../paths";
import { draftKey, type Edits, getDraft, setDraft, useEdits } from "./store";
import { editOf, type FieldName, isInUse, isSame, keyOf, type Value, type Values, valuesOf } from "./values";

export type Draft = ReturnType<typeof useDraft>;

const entries = (edits: Edits) => Object.entries(edits) as [FieldName, { value: Value; base: Value }][];

/**
 * An agent with unsaved edits laid over it. Untouched fields follow the file.
 * A field that both the file and the user have changed is a conflict, which must be resolved before saving.
 */
export function useDraft(agent: Agent) {
  const project = useProject();
  const paths = usePaths();
  const [, navigate] = useLocation();
  const key = draftKey(project, agent.name);
  const saved = valuesOf(agent);
  const stored = useEdits(key);
  const edits = entries(stored).filter(([field, { value }]) => !isSame(value, saved[field]));
  useEffect(() => {
    // The file has caught up with an edit, which must not come back at the file's next change.
    if (stored === getDraft(key) && edits.length < entries(stored).length) setDraft(key, Object.fromEntries(edits));
  });
  const values: Values = { ...saved, ...Object.fromEntries(edits.map(([field, { value }]) => [field, value])) };
  const changed = edits.map(([field]) => field).filter((field) => isInUse(field, values));

  const saving = useAction(async () => {
    const body = { version: agent.version, ...editOf(changed, values) };
    const next = await unwrap(api.PUT("/api/v1/agents/{name}", { params: { path: { name: agent.name }, query: { project } }, body }));
    await queryClient.cancelQueries({ queryKey: catalogKey(project) });
    queryClient.setQueryData<Catalog>(
      catalogKey(project),
      (catalog) => catalog && { ...catalog, agents: catalog.agents.map((each) => (each.name === agent.name ? next : each)) },
    );
    const typedSince = entries(getDraft(key)).filter(([field, { value }]) => !isSame(value, values[field]));
    setDraft(key, {});
    setDraft(draftKey(project, next.name), Object.fromEntries(typedSince.map(([field, { value }]) => [field, { value, base: valuesOf(next)[field] }])));
    if (next.name !== agent.name) navigate(paths.renamed(next.name, next.left_behind && agent.name), { replace: true });
  });

  /** Replaces a field's edit. One that agrees with the file is no edit. */
  function put(field: FieldName, value: Value, base: Value) {
    const others = entries(getDraft(key)).filter(([other]) => other !== field);
    setDraft(key, Object.fromEntries(isSame(value, saved[field]) ? others : [...others, [field, { value, base }]]));
    if (!saving.isPending) saving.reset();
  }

  return {
    agent,
    saved,
    values,
    changed,
    saving,
    conflicts: saving.isPending ? [] : edits.filter(([field, { base }]) => changed.includes(field) && !isSame(base, saved[field])).map(([field]) => field),
    errorOf: (field: FieldName) => fieldError(saving.error, keyOf(field)),
    set: <F extends FieldName>(field: F, value: Values[F]) => put(field, value, getDraft(key)[field]?.base ?? saved[field]),
    keepMine: (field: FieldName) => put(field, values[field], saved[field]),
    takeTheirs: (field: FieldName) => put(field, saved[field], saved[field]),
    discard: () => {
      setDraft(key, {});
      saving.reset();
    },
  };
}
