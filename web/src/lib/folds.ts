// What is folded or unfolded lives in the URL's query, so a reload, Back and a copied link all show the same.
import { useMemo } from "react";
import { list } from "./query";
import { editQuery, useQueryString } from "./url";

/** The ids that the query lists under a name, the latest last, and a function that puts one in or takes it out. */
export function useFolds(name: string): [ReadonlySet<string>, (id: string) => void] {
  const search = useQueryString();
  const ids = useMemo(() => new Set(new URLSearchParams(search).getAll(name)), [search, name]);
  const toggle = (id: string) => editQuery((params) => (params.has(name, id) ? params.delete(name, id) : list(params, name, id)));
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
      if (isOpen === defaultOpen) list(params, isOpen ? "closed" : "open", id);
    });
  return [isOpen, toggle];
}
