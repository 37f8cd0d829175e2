import { navigate, useLocationProperty } from "wouter/use-browser-location";
import { useValidity } from "./invalid";

/** The URL's query as it is written. wouter's useSearch decodes it, which spoils text with a %. */
export const useQueryString = () => useLocationProperty(() => location.search);

/** Changes the URL's query in place, with no new entry for Back. */
export function editQuery(edit: (params: URLSearchParams) => void) {
  const url = new URL(location.href);
  edit(url.searchParams);
  navigate(url, { replace: true });
}

/** State that lives in the URL's query. The fallback is left out of it. */
export function useParam(name: string, fallback = ""): [string, (value: string) => void] {
  const search = useQueryString();
  const set = (value: string) => editQuery((params) => (value === fallback ? params.delete(name) : params.set(name, value)));
  return [new URLSearchParams(search).get(name) ?? fallback, set];
}

/**
 * One of some options that lives in the URL's query, or "" for none. Another value counts as none, and the page names it.
 * While there are no options, as when they are loading, any value passes.
 */
export function useFilter<T extends string>(name: string, options: readonly T[]): [T | "", (value: string) => void] {
  const [value, set] = useParam(name);
  const isValid = options.length === 0 || options.some((option) => option === value);
  useValidity(isValid, { name, value, expected: `one of: ${options.join(", ")}` });
  return [isValid ? (value as T) : "", set];
}

/** A choice among options that lives in the URL's query. The first is the default. */
export function useChoice<T extends string>(name: string, options: readonly [T, ...T[]]): [T, (value: T) => void] {
  const [value, set] = useFilter(name, options);
  return [value || options[0], (choice) => set(choice === options[0] ? "" : choice)];
}
