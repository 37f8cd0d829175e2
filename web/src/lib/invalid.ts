// The parameters of the URL whose values the page cannot use. Their readers report them, and the page's header names them.
import { useEffect } from "react";
import { kept, useKept } from "./kept";

export interface InvalidParam {
  name: string;
  value: string;
  /** What it should be, such as "a date". */
  expected: string;
}

const key = "invalid parameters";
const none: readonly InvalidParam[] = [];

export const useInvalidParams = () => useKept(key, none)[0];

/** Has a parameter named on the page for as long as it has a value that is not valid. */
export function useValidity(isValid: boolean, { name, value, expected }: InvalidParam) {
  useEffect(() => {
    if (isValid || value === "") return undefined;
    const param = { name, value, expected };
    kept.set(key, none, [...kept.get(key, none), param]);
    return () => kept.set(key, none, kept.get(key, none).filter((each) => each !== param));
  }, [isValid, name, value, expected]);
}
