import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, unwrap } from "../../api/client";
import { ErrorNote } from "../../ui";
import { useProject } from "./catalog";

/** Where settings name an agent. No event tells of other projects' files, so the answer is not kept. */
export function useReferences(name: string, enabled: boolean) {
  const project = useProject();
  return useQuery({
    queryKey: ["references", project, name, enabled],
    queryFn: () => unwrap(api.GET("/api/v1/agents/{name}/references", { params: { path: { name }, query: { project } } })),
    gcTime: 0,
    enabled,
  });
}

interface Props {
  query: ReturnType<typeof useReferences>;
  /** Whether to say which of them a rename cannot change. */
  renames?: boolean;
  /** What the places mean. */
  children: ReactNode;
}

export function References({ query: { data: places = [], error }, renames = false, children }: Props) {
  if (places.length === 0) return <ErrorNote error={error} />;
  return (
    <section aria-label="References" className="space-y-2 rounded-lg border border-amber/35 bg-amber/8 p-3 wrap-anywhere">
      <p className="text-warn">{children}</p>
      <ul className="space-y-2 text-xs">
        {places.map(({ file, line, key, obstacle }, i) => (
          <li key={i}>
            <p className="font-mono">{key ?? "Perhaps in settings that do not load"}</p>
            <p className="font-mono text-muted">{[file, line].filter(Boolean).join(":")}</p>
            {renames && obstacle && <p className="text-bad">covey cannot change it: {obstacle}.</p>}
          </li>
        ))}
      </ul>
    </section>
  );
}
