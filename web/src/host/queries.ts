import { useQuery } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";
import type { Host, Run } from "../api/types";
import { useNow } from "../lib/hooks";
import { asOf, staleHost } from "./stale";

/** The hosts and, once it has been used, the fleet. An event brings each change of a status. */
export const useHostList = () =>
  useQuery({ queryKey: ["hosts"], queryFn: () => unwrap(api.GET("/api/v1/hosts", { params: { query: { fleet: true } } })) });

const none: readonly Host[] = [];

export const useHosts = () => useHostList().data ?? none;

export const useStaleHost = (name: string | undefined) => staleHost(useHosts(), name);

/** Whether a machine is known to take requests. This one always does. */
export function useIsReachable(name: string | undefined): boolean {
  const hosts = useHostList().data;
  return !name || (hosts !== undefined && !staleHost(hosts, name));
}

/** Like useNow, for a run's clocks, which stand still while its host is stale. */
export const useRunTime = (run: Run, ticking: boolean) => asOf(useHosts(), run, useNow(ticking));
