import { queryOptions, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { folderNames } from "../lib/folders";
import { api, unwrap } from "./client";
import type { Schemas } from "./types";

const allProjects = queryOptions({ queryKey: ["projects"], queryFn: () => unwrap(api.GET("/api/v1/projects", { params: { query: { all: true } } })) });

/** Every project of the history, also those whose folders are gone. */
export const useAllProjects = () => useQuery(allProjects);

const existing = (projects: Schemas["Project"][]) => projects.filter(({ gone }) => !gone);

/** The projects in which work can start. */
export const useProjects = () => useQuery({ ...allProjects, select: existing });

/** Returns a function that names a project apart from all others. `shown` adds those that may have had no run until now. */
export function useProjectNames(shown: readonly string[] = []): (path: string) => string {
  const known = useAllProjects().data;
  const others = [...new Set(shown)].join("\0");
  return useMemo(() => {
    const names = folderNames([...(known ?? []).map(({ path }) => path), ...others.split("\0")]);
    return (path) => names.get(path) ?? path;
  }, [known, others]);
}
