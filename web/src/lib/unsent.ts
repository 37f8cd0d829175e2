// What a person has typed and not yet sent lives outside React, so that it outlasts a change of tab or page.
import { useSyncExternalStore } from "react";

const values = new Map<string, unknown>();
const listeners = new Set<() => void>();

const warn = (event: Event) => event.preventDefault();

export const getUnsent = <T>(key: string, blank: T) => (values.has(key) ? (values.get(key) as T) : blank);

/** Setting the blank value forgets the key. While any is kept, the browser asks before it closes the tab. */
export function setUnsent<T>(key: string, blank: T, value: T) {
  if (value === blank) values.delete(key);
  else values.set(key, value);
  if (values.size > 0) addEventListener("beforeunload", warn);
  else removeEventListener("beforeunload", warn);
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** Like useState, under a key that is unique in the tab. `blank` must keep its identity between renders. */
export function useUnsent<T>(key: string, blank: T): [T, (next: T | ((before: T) => T)) => void] {
  return [
    useSyncExternalStore(subscribe, () => getUnsent(key, blank)),
    (next) => setUnsent(key, blank, next instanceof Function ? next(getUnsent(key, blank)) : next),
  ];
}
