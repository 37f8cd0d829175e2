import { useQuery } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";

/** The ids of a run's steps whose whole text holds a text. It goes stale with the run's steps. */
export const useFoundSteps = (ref: string, text: string) =>
  useQuery({
    queryKey: ["steps", ref, "find", text],
    queryFn: ({ signal }) => unwrap(api.GET("/api/v1/runs/{ref}/find", { params: { path: { ref }, query: { text } }, signal })),
    enabled: text !== "",
  });
