import { useQuery } from "@tanstack/react-query";
import { api, queryClient, unwrap } from "../api/client";
import type { Guard } from "../api/types";

// No event tells of a guard that is set for one session.
const refetchInterval = 5000;

export const useGuard = () => useQuery({ queryKey: ["guard"], queryFn: () => unwrap(api.GET("/api/v1/guard")), refetchInterval });

/** A form shows the saved guard again as soon as it is sent, so a change is not done until that is the new one. */
const refetch = () => queryClient.refetchQueries({ queryKey: ["guard"], type: "active" });

export const setGuard = (body: Guard) => unwrap(api.PUT("/api/v1/guard", { body })).then(refetch);

export const useSessionGuard = (ref: string) =>
  useQuery({ queryKey: ["guard", ref], queryFn: () => unwrap(api.GET("/api/v1/runs/{ref}/guard", { params: { path: { ref } } })), refetchInterval });

/** An empty guard leaves the session unguarded, and null gives it the settings' again. */
export function setSessionGuard(ref: string, body: Guard | null) {
  const params = { path: { ref } };
  return unwrap(body ? api.PUT("/api/v1/runs/{ref}/guard", { params, body }) : api.DELETE("/api/v1/runs/{ref}/guard", { params })).then(refetch);
}
