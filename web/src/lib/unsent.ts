import { Store, useKept } from "./kept";

/** What a person has typed and not yet sent. While there is any, the browser asks before it closes the tab. */
export const unsent = new Store();

const warn = (event: Event) => event.preventDefault();

unsent.subscribe(() => (unsent.isEmpty ? removeEventListener("beforeunload", warn) : addEventListener("beforeunload", warn)));

export const useUnsent = <T>(key: string, blank: T) => useKept(key, blank, unsent);
