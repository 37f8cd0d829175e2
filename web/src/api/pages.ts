import { keepPreviousData, type QueryKey, useInfiniteQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { unwrap } from "./client";

interface Paging<T> {
  queryKey: QueryKey;
  /** The size of a full page. */
  limit: number;
  /** A call of `api`, on a route that says in its Covey-More header whether another page follows. */
  fetchPage: (range: { limit: number; offset: number }) => Promise<{ data?: T[]; error?: unknown; response: Response }>;
}

/** One list, fetched a page at a time. `loadMore` is there while another page can be asked for. */
export function usePages<T extends { id: string | number }>({ queryKey, limit, fetchPage }: Paging<T>) {
  const { data, error, refetch, hasNextPage, isFetching, fetchNextPage } = useInfiniteQuery({
    queryKey,
    async queryFn({ pageParam: offset }) {
      const call = fetchPage({ limit, offset });
      return { items: await unwrap(call), more: (await call).response.headers.get("Covey-More") === "true" };
    },
    initialPageParam: 0,
    getNextPageParam: (page, _, offset) => (page.more ? offset + limit : undefined),
    placeholderData: keepPreviousData,
  });
  // An item that moves between two fetches can be on two pages.
  const items = useMemo(() => data && [...new Map(data.pages.flatMap((page) => page.items).map((item) => [item.id, item])).values()], [data]);
  const loadMore = hasNextPage && !isFetching && !error ? () => void fetchNextPage() : undefined;
  return { data: items, error, refetch, loadMore };
}
