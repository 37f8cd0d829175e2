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

/**
 * Returns a function that names a project apart from the others of its machine, or from those of all machines where no
 * host's tag stands beside it. `shown` adds those that may have had no run until now.
 */
export function useProjectNames(shown: readonly string[] = [], { acrossHosts = false } = {}): (path: string) => string {
  const known = useAllProjects().data;
  const others = [...new Set(shown)].join("\0");
  return useMemo(() => {
    const hostOf = new Map(known?.map(({ path, host }) => [path, acrossHosts ? undefined : host]));
    const paths = [...hostOf.keys(), ...others.split("\0")];
    const hosts = [...new Set(paths.map((path) => hostOf.get(path)))];
    const names = new Map(hosts.flatMap((host) => [...folderNames(paths.filter((path) => hostOf.get(path) === host))]));
    return (path) => names.get(path) ?? path;
  }, [known, others, acrossHosts]);
}
