import { useQuery } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";
import { useAction } from "../api/queries";
import type { Guard } from "../api/types";

// No event tells of a guard that is set for one session.
const refetchInterval = 5000;

export const useGuard = () => useQuery({ queryKey: ["guard"], queryFn: () => unwrap(api.GET("/api/v1/guard")), refetchInterval });

export const useSetGuard = () => useAction((body: Guard) => unwrap(api.PUT("/api/v1/guard", { body })));

export const useSessionGuard = (ref: string) =>
  useQuery({ queryKey: ["guard", ref], queryFn: () => unwrap(api.GET("/api/v1/runs/{ref}/guard", { params: { path: { ref } } })), refetchInterval });

/** An empty guard leaves the session unguarded, and null gives it the settings' again. */
export const useSetSessionGuard = (ref: string) =>
  useAction((body: Guard | null) => {
    const params = { path: { ref } };
    return unwrap(body ? api.PUT("/api/v1/runs/{ref}/guard", { params, body }) : api.DELETE("/api/v1/runs/{ref}/guard", { params }));
  });
