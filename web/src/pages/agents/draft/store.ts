import { useSyncExternalStore } from "react";
import type { FieldName, Value } from "./values";

/** What was typed into each field, and what the file said when the typing began. */
export type Edits = Partial<Record<FieldName, { value: Value; base: Value }>>;

// Drafts live outside React, so that they outlast a change of tab or page.
const drafts = new Map<string, Edits>();
const listeners = new Set<() => void>();
const none: Edits = {};

export const draftKey = (project: string | undefined, name: string) => `${project ?? ""}\n${name}`;

export const getDraft = (key: string) => drafts.get(key) ?? none;

const warn = (event: Event) => event.preventDefault();

export function setDraft(key: string, edits: Edits) {
  if (Object.keys(edits).length > 0) drafts.set(key, edits);
  else drafts.delete(key);
  if (drafts.size > 0) addEventListener("beforeunload", warn);
  else removeEventListener("beforeunload", warn);
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

export const useEdits = (key: string) => useSyncExternalStore(subscribe, () => getDraft(key));
