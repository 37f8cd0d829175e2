import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { folderNames } from "../lib/folders";
import { api, unwrap } from "./client";

export const useProjects = () => useQuery({ queryKey: ["projects"], queryFn: () => unwrap(api.GET("/api/v1/projects")) });

/** Returns a function that names a project apart from all others. `shown` adds those whose folders may be gone. */
export function useProjectNames(shown: readonly string[] = []): (path: string) => string {
  const known = useProjects().data;
  const others = [...new Set(shown)].join("\0");
  return useMemo(() => {
    const names = folderNames([...(known ?? []).map(({ path }) => path), ...others.split("\0")]);
    return (path) => names.get(path) ?? path;
  }, [known, others]);
}
