// The parameters of the URL whose values the page cannot use. Their readers report them, and the page's header names them.
import { useEffect, useSyncExternalStore } from "react";

export interface InvalidParam {
  name: string;
  value: string;
  /** What it should be, such as "a date". */
  expected: string;
}

let reported: readonly InvalidParam[] = [];
const listeners = new Set<() => void>();

function publish(params: readonly InvalidParam[]) {
  reported = params;
  for (const notify of listeners) notify();
}

function subscribe(notify: () => void) {
  listeners.add(notify);
  return () => listeners.delete(notify);
}

export const useInvalidParams = () => useSyncExternalStore(subscribe, () => reported);

/** Has a parameter named on the page for as long as it has a value that is not valid. */
export function useValidity(isValid: boolean, { name, value, expected }: InvalidParam) {
  useEffect(() => {
    if (isValid || value === "") return undefined;
    const param = { name, value, expected };
    publish([...reported, param]);
    return () => publish(reported.filter((each) => each !== param));
  }, [isValid, name, value, expected]);
}
