// State that lives outside React, so that it outlasts a change of tab or page. It ends with the browser's tab.
import { useSyncExternalStore } from "react";

/** Values by key. A key that has none has the blank value that its reader gives. */
export class Store {
  private readonly values = new Map<string, unknown>();
  private readonly listeners = new Set<() => void>();

  get isEmpty() {
    return this.values.size === 0;
  }

  get<T>(key: string, blank: T): T {
    return this.values.has(key) ? (this.values.get(key) as T) : blank;
  }

  /** Setting the blank value forgets the key. */
  set<T>(key: string, blank: T, value: T) {
    if (value === blank) this.values.delete(key);
    else this.values.set(key, value);
    for (const listener of this.listeners) listener();
  }

  readonly subscribe = (listener: () => void) => {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  };
}

export const kept = new Store();

/** Like useState, under a key that is unique in the tab. For text whose loss deserves a warning, see unsent.ts. */
export function useKept<T>(key: string, blank: T, store = kept): [T, (next: T | ((before: T) => T)) => void] {
  return [
    useSyncExternalStore(store.subscribe, () => store.get(key, blank)),
    (next) => store.set(key, blank, next instanceof Function ? next(store.get(key, blank)) : next),
  ];
}
