import { keepPreviousData, type QueryKey, useInfiniteQuery } from "@tanstack/react-query";
import { useMemo } from "react";

interface Paging<T> {
  queryKey: QueryKey;
  /** The size of a full page. */
  limit: number;
  /** Measures a page, if not by its length. */
  sizeOf?: (page: T[]) => number;
  fetchPage: (range: { limit: number; offset: number }) => Promise<T[]>;
}

/** One list, fetched a page at a time. `loadMore` is there while another page can be asked for. */
export function usePages<T extends { id: string | number }>({ queryKey, limit, sizeOf = (page) => page.length, fetchPage }: Paging<T>) {
  const { data, error, refetch, hasNextPage, isFetching, fetchNextPage } = useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam: offset }) => fetchPage({ limit, offset }),
    initialPageParam: 0,
    getNextPageParam: (page, _, offset) => (sizeOf(page) < limit ? undefined : offset + limit),
    placeholderData: keepPreviousData,
  });
  // An item that moves between two fetches can be on two pages.
  const items = useMemo(() => data && [...new Map(data.pages.flat().map((item) => [item.id, item])).values()], [data]);
  const loadMore = hasNextPage && !isFetching && !error ? () => void fetchNextPage() : undefined;
  return { data: items, error, refetch, loadMore };
}
