// What is folded or unfolded lives in the URL's query, so a reload, Back and a copied link all show the same.
import { useMemo } from "react";
import { navigate } from "wouter/use-browser-location";
import { useQueryString } from "./url";

function editQuery(edit: (params: URLSearchParams) => void) {
  const url = new URL(location.href);
  edit(url.searchParams);
  navigate(url, { replace: true });
}

/** The ids that the query lists under a name, the latest last, and a function that puts one in or takes it out. */
export function useFolds(name: string): [ReadonlySet<string>, (id: string) => void] {
  const search = useQueryString();
  const ids = useMemo(() => new Set(new URLSearchParams(search).getAll(name)), [search, name]);
  const toggle = (id: string) => editQuery((params) => (params.has(name, id) ? params.delete(name, id) : params.append(name, id)));
  return [ids, toggle];
}

/** Whether a part of the page is open, and a function that toggles it. `id` is unique on the page. */
export function useFold(id: string, defaultOpen = false): [boolean, () => void] {
  const query = new URLSearchParams(useQueryString());
  const isOpen = defaultOpen ? !query.has("closed", id) : query.has("open", id);
  const toggle = () =>
    editQuery((params) => {
      params.delete("open", id);
      params.delete("closed", id);
      if (isOpen === defaultOpen) params.append(isOpen ? "closed" : "open", id);
    });
  return [isOpen, toggle];
}
