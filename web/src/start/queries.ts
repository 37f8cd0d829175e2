import { useQuery } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";

export const useWorkflows = (project: string | undefined) =>
  useQuery({ queryKey: ["workflows", project], queryFn: () => unwrap(api.GET("/api/v1/workflows", { params: { query: { project } } })) });
