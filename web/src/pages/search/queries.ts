import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, unwrap } from "../../api/client";
import type { Schemas, SearchQuery } from "../../api/types";

const pollWhileBehind = (index: Schemas["SearchIndex"] | undefined) => (index && !index.complete ? 1500 : false);

/** Hits do not follow events: they would move under the reader. They are renewed while the index is behind. */
export const useSearch = (query: SearchQuery) =>
  useQuery({
    queryKey: ["search", query],
    queryFn: ({ signal }) => unwrap(api.GET("/api/v1/search", { params: { query }, signal })),
    enabled: Boolean(query.q),
    placeholderData: keepPreviousData,
    staleTime: 0,
    refetchOnWindowFocus: false,
    refetchInterval: ({ state }) => !state.error && pollWhileBehind(state.data?.index),
  });

export const useSearchIndex = (enabled: boolean) =>
  useQuery({
    queryKey: ["search", "index"],
    queryFn: () => unwrap(api.GET("/api/v1/search/index")),
    enabled,
    staleTime: 0,
    refetchInterval: ({ state }) => !state.error && pollWhileBehind(state.data),
  });
