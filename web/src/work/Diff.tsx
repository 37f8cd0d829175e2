import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, unwrap } from "../api/client";
import type { Run, Schemas } from "../api/types";
import { count, plural } from "../lib/figures";
import { CodeBlock } from "../text/CodeBlock";
import { Accordion, Badge, Button, Loaded } from "../ui";

const pollIntervalMs = 5000;
const initialFiles = 100;
const openFiles = 5;

/** Files change without an event, so a live run's are read again at intervals. */
export const useDiff = ({ id, status, ended_at, worktree }: Run) =>
  useQuery({
    queryKey: ["diff", id, status, worktree],
    queryFn: () => unwrap(api.GET("/api/v1/runs/{ref}/diffs", { params: { path: { ref: id }, query: { own: true, patches: true } } })),
    placeholderData: keepPreviousData,
    staleTime: pollIntervalMs,
    refetchInterval: ended_at === null && pollIntervalMs,
  });

/** The changed files of a run's own worktree. */
export function Diff({ run }: { run: Run }) {
  return <Loaded query={useDiff(run)}>{([diff]) => diff && <Files diff={diff} />}</Loaded>;
}

function Files({ diff: { run_id, changes, problem } }: { diff: Schemas["Diff"] }) {
  const [showsAll, setShowsAll] = useState(false);
  if (problem) return <p className="p-4 text-bad wrap-anywhere">The worktree cannot be read: {problem}</p>;
  if (changes.length === 0) return <p className="p-4 text-muted">No file differs from the commit that it started from.</p>;
  const shown = showsAll ? changes : changes.slice(0, initialFiles);
  return (
    <div className="divide-y">
      {shown.map((change, i) => (
        <File key={change.path} runId={run_id} change={change} defaultOpen={i < openFiles && !change.binary} />
      ))}
      <div className="flex flex-wrap items-center justify-end gap-3 px-4 py-2.5">
        {shown.length < changes.length && <Button harmless onClick={() => setShowsAll(true)}>Show all {plural(changes.length, "file")}</Button>}
        <a href={`/api/v1/runs/${run_id}/patch`} download className="text-xs text-soft underline underline-offset-2 hover:text-ink">
          Download the patch
        </a>
      </div>
    </div>
  );
}

function File({ runId, change, defaultOpen }: { runId: string; change: Schemas["FileChange"]; defaultOpen: boolean }) {
  const { path, old_path, patch = "", binary, truncated } = change;
  return (
    <Accordion
      id={`${runId}/${path}`}
      defaultOpen={defaultOpen}
      summary={
        <>
          <span className="min-w-0 flex-1 font-mono text-xs wrap-anywhere">{old_path ? `${old_path} → ${path}` : path}</span>
          {change.change !== "modified" && <Badge>{change.change}</Badge>}
          {binary ? <Badge>binary</Badge> : <Lines {...change} />}
        </>
      }
    >
      <div className="space-y-2 p-3">
        {patch && <CodeBlock label={`Changes to ${path}`} text={patch.slice(patch.indexOf("\n@@") + 1)} />}
        {truncated && <p className="text-xs text-warn">This is cut short. The download has all of it.</p>}
      </div>
    </Accordion>
  );
}

export function Lines({ insertions, deletions }: { insertions: number; deletions: number }) {
  return (
    <span className="figure text-xs whitespace-nowrap">
      <span className="text-good">+{count(insertions)}</span> <span className="text-bad">−{count(deletions)}</span>
    </span>
  );
}
