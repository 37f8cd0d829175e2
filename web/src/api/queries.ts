import { keepPreviousData, useInfiniteQuery, useMutation, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { countRoots } from "../lib/tree";
import { api, queryClient, unwrap } from "./client";
import type { RunQuery, UsageQuery } from "./types";

export const useAsks = () => useQuery({ queryKey: ["asks"], queryFn: () => unwrap(api.GET("/api/v1/asks")) });

export const useRun = (ref: string) =>
  useQuery({ queryKey: ["run", ref], queryFn: () => unwrap(api.GET("/api/v1/runs/{ref}", { params: { path: { ref } } })) });

/** A run and all its descendants, each before its children. */
export const useTree = (ref: string) =>
  useQuery({ queryKey: ["tree", ref], queryFn: () => unwrap(api.GET("/api/v1/runs/{ref}/tree", { params: { path: { ref } } })) });

export const useSteps = (ref: string) =>
  useQuery({ queryKey: ["steps", ref], queryFn: () => unwrap(api.GET("/api/v1/runs/{ref}/steps", { params: { path: { ref } } })) });

export const useTeams = (all = false) =>
  useQuery({ queryKey: ["teams", all], queryFn: () => unwrap(api.GET("/api/v1/teams", { params: { query: { all } } })) });

/** `ref` is the id of the team or of its lead's run. */
export const useTeam = (ref: string) =>
  useQuery({ queryKey: ["team", ref], queryFn: () => unwrap(api.GET("/api/v1/teams/{ref}", { params: { path: { ref } } })) });

export const useProjects = () => useQuery({ queryKey: ["projects"], queryFn: () => unwrap(api.GET("/api/v1/projects")) });

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

export const useUsage = (query: UsageQuery) =>
  useQuery({
    queryKey: ["usage", query],
    queryFn: () => unwrap(api.GET("/api/v1/usage", { params: { query: { zone, ...query } } })),
  });

const treesPerPage = 50;

/** Trees of runs, a page at a time. The data is one list, with each run before its children. */
export function useRunPages(query: RunQuery) {
  const pages = useInfiniteQuery({
    queryKey: ["runs", "pages", query],
    queryFn: ({ pageParam: offset }) =>
      unwrap(api.GET("/api/v1/runs", { params: { query: { brief: true, ...query, limit: treesPerPage, offset } } })),
    initialPageParam: 0,
    getNextPageParam: (page, _, offset) => (countRoots(page) < treesPerPage ? undefined : offset + treesPerPage),
    placeholderData: keepPreviousData,
  });
  const { data, error, refetch, hasNextPage, isFetching, fetchNextPage } = pages;
  // A run that moves between two fetches can be on two pages.
  const runs = useMemo(() => data && [...new Map(data.pages.flat().map((run) => [run.id, run])).values()], [data]);
  const loadMore = hasNextPage && !isFetching && !error ? () => void fetchNextPage() : undefined;
  return { data: runs, error, refetch, loadMore };
}

/** A mutation after which everything on the page is fetched again. */
export const useAction = <In = void, Out = unknown>(mutationFn: (input: In) => Promise<Out>) =>
  useMutation({ mutationFn, onSettled: () => void queryClient.invalidateQueries() });
