import { unsent, useUnsent } from "../../../lib/unsent";
import type { FieldName, Value } from "./values";

/** What was typed into each field, and what the file said when the typing began. */
export type Edits = Partial<Record<FieldName, { value: Value; base: Value }>>;

const none: Edits = {};

export const draftKey = (project: string | undefined, name: string) => `agent\n${project ?? ""}\n${name}`;

export const getDraft = (key: string) => unsent.get(key, none);

export const setDraft = (key: string, edits: Edits) => unsent.set(key, none, Object.keys(edits).length > 0 ? edits : none);

export const useEdits = (key: string) => useUnsent(key, none)[0];
