import { hashKey, useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { type Period, zoneFor } from "../lib/periods";
import { zone } from "../lib/time";
import { api, queryClient, unwrap } from "./client";
import { usePages } from "./pages";
import type { RunQuery, UsageQuery } from "./types";

/** The asks and then the unread runs, each the oldest first. */
export const useWaiting = () => useQuery({ queryKey: ["waiting"], queryFn: () => unwrap(api.GET("/api/v1/waiting")) });

export const markRead = (ref: string) => unwrap(api.POST("/api/v1/runs/{ref}/read", { params: { path: { ref } } }));

/** An event brings each reading. The outlook also changes with time. */
export const useQuota = () => useQuery({ queryKey: ["quota"], queryFn: () => unwrap(api.GET("/api/v1/quota")), refetchInterval: 60_000 });

/** The built-in harnesses and then those that the settings add, with what works on each. */
export const useHarnessFeatures = () => useQuery({ queryKey: ["harnesses"], queryFn: () => unwrap(api.GET("/api/v1/harnesses")) }).data ?? [];

export const useHarnesses = () => useHarnessFeatures().map(({ name }) => name);

export const useRun = (ref: string) =>
  useQuery({ queryKey: ["run", ref], queryFn: () => unwrap(api.GET("/api/v1/runs/{ref}", { params: { path: { ref } } })) });

/** A run and all its descendants, each before its children. */
export const useTree = (ref: string) =>
  useQuery({ queryKey: ["tree", ref], queryFn: () => unwrap(api.GET("/api/v1/runs/{ref}/tree", { params: { path: { ref } } })) });

/** A pace falls with time, of which no event tells. */
export const usePace = () =>
  useQuery({
    queryKey: ["pace"],
    queryFn: () => unwrap(api.GET("/api/v1/pace")),
    refetchInterval: ({ state }) => (state.data?.total.tokens_per_minute ? 3000 : false),
  });

export const useTeams = () => useQuery({ queryKey: ["teams"], queryFn: () => unwrap(api.GET("/api/v1/teams")) });

/** `ref` is the id of the team or of its lead's run. */
export const useTeam = (ref: string) =>
  useQuery({ queryKey: ["team", ref], queryFn: () => unwrap(api.GET("/api/v1/teams/{ref}", { params: { path: { ref } } })) });

/** A period such as today moves with time, of which no event tells. */
export const intervalFor = ({ since }: Period) => (since ? 60_000 : false);

/** The times that a period stands for. */
export const useBounds = (period: Period) =>
  useQuery({
    queryKey: ["period", period],
    queryFn: () => unwrap(api.GET("/api/v1/period", { params: { query: { zone, ...period } } })),
    refetchInterval: intervalFor(period),
    staleTime: 0,
  });

export const useUsage = (query: UsageQuery) =>
  useQuery({
    queryKey: ["usage", query],
    queryFn: () => unwrap(api.GET("/api/v1/usage", { params: { query: { zone, ...query } } })),
    refetchInterval: intervalFor(query),
    staleTime: intervalFor(query) || Infinity,
  });

/** Trees of runs, with each run before its children. */
export const useRunPages = (query: RunQuery) =>
  usePages({
    queryKey: ["runs", query],
    limit: 50,
    fetchPage: (range) => api.GET("/api/v1/runs", { params: { query: { brief: true, ...query, ...zoneFor(query), ...range } } }),
  });

/** A mutation after which everything on the page is fetched again. To repeat one that is under way only joins it. */
export function useAction<In = void, Out = unknown>(act: (input: In) => Promise<Out>) {
  const [underWay] = useState(() => new Map<string, Promise<Out>>());
  const mutationFn = (input: In) => {
    const key = hashKey([input]);
    const outcome = underWay.get(key) ?? act(input).finally(() => underWay.delete(key));
    underWay.set(key, outcome);
    return outcome;
  };
  return useMutation({ mutationFn, onSettled: () => void queryClient.invalidateQueries() });
}
